// A handler that is put in front of the program's own for a signal.
#pragma once

#include <csignal>

namespace wavecheck::hip {

class SignalHook {
 public:
  using Handler = void (*)(int, siginfo_t*, void*);
  enum class Style {
    exclusive,  // on the signal stack, if there is one, and with all other signals blocked
    nested,     // on the thread's stack, and with no signal blocked
  };

  constexpr SignalHook(int signal, Handler handler, Style style)
      : signal_(signal), handler_(handler), style_(style) {}

  // Does nothing if it is still in front.
  void install();
  void remove();
  // For the handler: removes the hook, so that the kernel gives the signal to the program's own
  // handler, with its flags and mask, as soon as this one returns.
  void pass_on(const siginfo_t& info);

  // Where handlers return to, for the system call that ends them. Valid once it is installed.
  [[nodiscard]] const void* restorer() const;

 private:
  [[nodiscard]] bool is_ours(const struct sigaction& action) const;

  int signal_;
  Handler handler_;
  Style style_;
  // A handler that was installed after the hook may pass a signal back to it. That then goes to the
  // handler that was there before the hook's first installation, and not round in circles.
  struct sigaction next_{}, original_{};
  bool is_chained_ = false;
};

}  // namespace wavecheck::hip
