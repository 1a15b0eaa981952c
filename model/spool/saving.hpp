// Saves a device's launches as `run --save` asks.
#pragma once

#include "model/runtime/device.hpp"
#include "model/spool/settings.hpp"
#include "model/spool/writer.hpp"

namespace wavecheck::spool {

// Makes a device with these options save. What it returns must outlive that device, and is null if
// the settings ask for no saving.
std::shared_ptr<void> save_launches(const Settings& settings, Writer& writer,
                                    runtime::Device::Options& options);

}  // namespace wavecheck::spool
