// Metal's scalar and vector types, as far as generated code uses them.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace metal {
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
using half = _Float16;

// A vector's named components. As in Metal, a vector of three is as large as one of four.
template <class T, uint N> struct Parts;
template <class T> struct Parts<T, 2> { T x, y; };
template <class T> struct Parts<T, 3> { T x, y, z, padding; };
template <class T> struct Parts<T, 4> { T x, y, z, w; };

template <class T, uint N> struct alignas(sizeof(Parts<T, N>)) vec : Parts<T, N> {
    constexpr vec() : Parts<T, N>{} {}
    vec(T all) { for (uint at = 0; at < N; at++) (*this)[at] = all; }
    template <class U> explicit vec(vec<U, N> other) { put(0, other); }
    template <class A, class B, class... Rest> vec(A a, B b, Rest... rest) {
        uint at = put(put(0, a), b);
        ((at = put(at, rest)), ...);
    }
    T& operator[](uint at) { return (&this->x)[at]; }
    T operator[](uint at) const { return (&this->x)[at]; }
    vec<T, 2> low() const { return {(*this)[0], (*this)[1]}; }
    vec<T, 2> high() const { return {(*this)[2], (*this)[3]}; }
    __declspec(property(get = low)) vec<T, 2> xy;
    __declspec(property(get = high)) vec<T, 2> zw;

  private:
    // Stores a scalar or a vector from component `at` onwards, and returns the next free component.
    template <class U> uint put(uint at, U part) {
        (*this)[at] = T(part);
        return at + 1;
    }
    template <class U, uint M> uint put(uint at, vec<U, M> parts) {
        for (uint from = 0; from < M; from++) at = put(at, parts[from]);
        return at;
    }
};

#define SHIM_VECTORS(T) using T##2 = vec<T, 2>; using T##3 = vec<T, 3>; using T##4 = vec<T, 4>;
SHIM_VECTORS(bool) SHIM_VECTORS(short) SHIM_VECTORS(ushort) SHIM_VECTORS(int) SHIM_VECTORS(uint)
SHIM_VECTORS(long) SHIM_VECTORS(ulong) SHIM_VECTORS(half) SHIM_VECTORS(float)

// Builds a vector by calling `part` with the index of each component.
template <uint N, class F> auto each(F part) {
    vec<decltype(part(0)), N> result;
    for (uint at = 0; at < N; at++) result[at] = part(at);
    return result;
}

#define SHIM_OPERATOR(op, R) \
    template <class T, uint N> auto operator op(vec<T, N> a, vec<T, N> b) { return each<N>([&](uint at) { return R(a[at] op b[at]); }); } \
    template <class T, uint N> auto operator op(vec<T, N> a, decltype(T()) b) { return a op vec<T, N>(b); }
#define SHIM_ARITHMETIC(op) SHIM_OPERATOR(op, T) \
    template <class T, uint N> void operator op##=(vec<T, N>& a, vec<T, N> b) { a = a op b; }
SHIM_ARITHMETIC(+) SHIM_ARITHMETIC(-) SHIM_ARITHMETIC(*) SHIM_ARITHMETIC(/) SHIM_ARITHMETIC(%) SHIM_ARITHMETIC(&)
SHIM_ARITHMETIC(|) SHIM_ARITHMETIC(^) SHIM_ARITHMETIC(<<) SHIM_ARITHMETIC(>>)
SHIM_OPERATOR(==, bool) SHIM_OPERATOR(!=, bool) SHIM_OPERATOR(<, bool) SHIM_OPERATOR(>=, bool)
template <class T, uint N> auto operator~(vec<T, N> a) { return a ^ T(-1); }
} // namespace metal

// Metal has its scalar and vector types outside the namespace too.
#define SHIM_GLOBAL(T) using metal::T##2, metal::T##3, metal::T##4;
SHIM_GLOBAL(bool) SHIM_GLOBAL(short) SHIM_GLOBAL(ushort) SHIM_GLOBAL(int) SHIM_GLOBAL(uint)
SHIM_GLOBAL(long) SHIM_GLOBAL(ulong) SHIM_GLOBAL(half) SHIM_GLOBAL(float)
using metal::half, metal::uchar, metal::uint, metal::ulong, metal::ushort;
inline half operator""h(long double value) { return half(value); }

template <class To, class From> To as_type(From from) { return __builtin_bit_cast(To, from); }
