// The last error, and the names of errors.
#include <algorithm>
#include <cctype>
#include <map>
#include <string>
#include <utility>

#include "model/hip/call.hpp"

namespace wavecheck::hip {
namespace {

struct Name {
  int error;
  const char* text;
};

constexpr Name kNames[] = {
    {0, "hipSuccess"},
    {1, "hipErrorInvalidValue"},
    {2, "hipErrorOutOfMemory"},
    {3, "hipErrorNotInitialized"},
    {4, "hipErrorDeinitialized"},
    {5, "hipErrorProfilerDisabled"},
    {6, "hipErrorProfilerNotInitialized"},
    {7, "hipErrorProfilerAlreadyStarted"},
    {8, "hipErrorProfilerAlreadyStopped"},
    {9, "hipErrorInvalidConfiguration"},
    {12, "hipErrorInvalidPitchValue"},
    {13, "hipErrorInvalidSymbol"},
    {17, "hipErrorInvalidDevicePointer"},
    {21, "hipErrorInvalidMemcpyDirection"},
    {35, "hipErrorInsufficientDriver"},
    {52, "hipErrorMissingConfiguration"},
    {53, "hipErrorPriorLaunchFailure"},
    {98, "hipErrorInvalidDeviceFunction"},
    {100, "hipErrorNoDevice"},
    {101, "hipErrorInvalidDevice"},
    {200, "hipErrorInvalidImage"},
    {201, "hipErrorInvalidContext"},
    {202, "hipErrorContextAlreadyCurrent"},
    {205, "hipErrorMapFailed"},
    {206, "hipErrorUnmapFailed"},
    {207, "hipErrorArrayIsMapped"},
    {208, "hipErrorAlreadyMapped"},
    {209, "hipErrorNoBinaryForGpu"},
    {210, "hipErrorAlreadyAcquired"},
    {211, "hipErrorNotMapped"},
    {212, "hipErrorNotMappedAsArray"},
    {213, "hipErrorNotMappedAsPointer"},
    {214, "hipErrorECCNotCorrectable"},
    {215, "hipErrorUnsupportedLimit"},
    {216, "hipErrorContextAlreadyInUse"},
    {217, "hipErrorPeerAccessUnsupported"},
    {218, "hipErrorInvalidKernelFile"},
    {219, "hipErrorInvalidGraphicsContext"},
    {300, "hipErrorInvalidSource"},
    {301, "hipErrorFileNotFound"},
    {302, "hipErrorSharedObjectSymbolNotFound"},
    {303, "hipErrorSharedObjectInitFailed"},
    {304, "hipErrorOperatingSystem"},
    {400, "hipErrorInvalidHandle"},
    {401, "hipErrorIllegalState"},
    {500, "hipErrorNotFound"},
    {600, "hipErrorNotReady"},
    {700, "hipErrorIllegalAddress"},
    {701, "hipErrorLaunchOutOfResources"},
    {702, "hipErrorLaunchTimeOut"},
    {704, "hipErrorPeerAccessAlreadyEnabled"},
    {705, "hipErrorPeerAccessNotEnabled"},
    {708, "hipErrorSetOnActiveProcess"},
    {709, "hipErrorContextIsDestroyed"},
    {710, "hipErrorAssert"},
    {712, "hipErrorHostMemoryAlreadyRegistered"},
    {713, "hipErrorHostMemoryNotRegistered"},
    {719, "hipErrorLaunchFailure"},
    {720, "hipErrorCooperativeLaunchTooLarge"},
    {801, "hipErrorNotSupported"},
    {900, "hipErrorStreamCaptureUnsupported"},
    {901, "hipErrorStreamCaptureInvalidated"},
    {902, "hipErrorStreamCaptureMerge"},
    {903, "hipErrorStreamCaptureUnmatched"},
    {904, "hipErrorStreamCaptureUnjoined"},
    {905, "hipErrorStreamCaptureIsolation"},
    {906, "hipErrorStreamCaptureImplicit"},
    {907, "hipErrorCapturedEvent"},
    {908, "hipErrorStreamCaptureWrongThread"},
    {910, "hipErrorGraphExecUpdateFailure"},
    {911, "hipErrorInvalidChannelDescriptor"},
    {912, "hipErrorInvalidTexture"},
    {999, "hipErrorUnknown"},
    {1052, "hipErrorRuntimeMemory"},
    {1053, "hipErrorRuntimeOther"},
    {1054, "hipErrorInvalidClusterSize"},
};
constexpr int kUnknown = 999;

const char* find_name(int error) {
  const Name* name = std::ranges::find(kNames, error, &Name::error);
  return name != std::end(kNames) ? name->text : nullptr;
}

// "hipErrorOutOfMemory" is "out of memory", and "hipErrorECCNotCorrectable" "ECC not correctable".
std::string words_of(std::string_view name) {
  name.remove_prefix(std::string_view("hipError").size());
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word =
        std::isupper(name[i]) != 0 && i + 1 < name.size() && std::islower(name[i + 1]) != 0;
    if (starts_word && i > 0) words += ' ';
    words += starts_word ? static_cast<char>(std::tolower(name[i])) : name[i];
  }
  return words;
}

const char* description_of(int error) {
  // Never destroyed, since errors are printed from static destructors too.
  static const auto& descriptions = *[] {
    auto* all = new std::map<int, std::string>{{0, "no error"},
                                               {1, "invalid argument"},
                                               {9, "invalid configuration argument"},
                                               {101, "invalid device ordinal"},
                                               {kUnknown, "unknown error"}};
    for (const Name& name : kNames) {
      if (!all->contains(name.error)) all->emplace(name.error, words_of(name.text));
    }
    return all;
  }();
  return descriptions.contains(error) ? descriptions.at(error).c_str() : nullptr;
}

Error give_text(const char* text, const char** result) {
  if (text == nullptr || result == nullptr) return Error::invalid_value;
  *result = text;
  return Error::success;
}

}  // namespace

const char* name_of(Error error) { return find_name(static_cast<int>(error)); }

WAVECHECK_HIP_API Error hipGetLastError() { return thread_errors().take().last_failure; }

WAVECHECK_HIP_API Error hipPeekAtLastError() { return thread_errors().last_failure; }

WAVECHECK_HIP_API Error hipExtGetLastError() {
  thread_errors().reads_last_call = true;
  return thread_errors().take().last_call;
}

WAVECHECK_HIP_API const char* hipGetErrorName(int error) {
  return find_name(find_name(error) != nullptr ? error : kUnknown);
}

WAVECHECK_HIP_API const char* hipGetErrorString(int error) {
  return description_of(find_name(error) != nullptr ? error : kUnknown);
}

WAVECHECK_HIP_API Error hipDrvGetErrorName(int error, const char** name) {
  return give_text(find_name(error), name);
}

WAVECHECK_HIP_API Error hipDrvGetErrorString(int error, const char** description) {
  return give_text(description_of(error), description);
}

}  // namespace wavecheck::hip
