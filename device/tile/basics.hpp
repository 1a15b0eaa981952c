// The little of the standard library that kernels need. Its headers take longer to parse than a
// small kernel does to compile.
#pragma once

namespace wavecheck::device {

template <class A, class B>
constexpr bool kSame = false;
template <class A>
constexpr bool kSame<A, A> = true;

template <bool kFirst, class First, class Second>
struct Choice {
  using Type = First;
};
template <class First, class Second>
struct Choice<false, First, Second> {
  using Type = Second;
};
template <bool kFirst, class First, class Second>
using Choose = typename Choice<kFirst, First, Second>::Type;

template <int kBytes>
using Unsigned =
    Choose<kBytes == 1, unsigned char,
           Choose<kBytes == 2, unsigned short, Choose<kBytes == 4, unsigned, unsigned long long>>>;

template <class T, int kCount>
struct Array {
  T items[kCount];

  constexpr T& operator[](int i) { return items[i]; }
  constexpr const T& operator[](int i) const { return items[i]; }
};

template <class To, class From>
constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

template <class T>
constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

constexpr int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }
constexpr bool divides(int divisor, int number) { return divisor > 0 && number % divisor == 0; }
constexpr bool is_power_of_two(int number) { return number > 0 && (number & (number - 1)) == 0; }

template <class T>
constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

}  // namespace wavecheck::device
