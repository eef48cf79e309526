//===- Functions.h - The math functions of f32 and f64 ----------*- C++ -*-===//
//
// Upstream's polynomial approximations are for f32 only, and lose large
// arguments, subnormals or NaNs. These are right on all of them. The tables of
// coefficients come from scripts/fit_polynomials.py.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_EXPANDMATH_FUNCTIONS_H
#define TILE_LIB_CONVERSION_EXPANDMATH_FUNCTIONS_H

#include "Scalar.h"

namespace mlir::tile::formula {

// Exponentials.cpp
Scalar exp(Scalar x);
/// Uses no approximate instruction, and is within 1 ulp.
Scalar exp(const Pair &x);
Scalar exp2(Scalar x);
Scalar expm1(Scalar x);
Scalar sinh(Scalar x);
Scalar cosh(Scalar x);
Scalar tanh(Scalar x);
Scalar erf(Scalar x);
Scalar erfc(Scalar x);

// Logarithms.cpp
Pair ln2(Scalar model);
Scalar log(Scalar x);
Pair preciseLog(Scalar x);
Scalar log2(Scalar x);
Scalar log10(Scalar x);
Scalar log1p(Scalar x);
Scalar asinh(Scalar x);
Scalar acosh(Scalar x);
Scalar atanh(Scalar x);

// Powers.cpp
Scalar rsqrt(Scalar x);
Scalar cbrt(Scalar x);
Scalar pow(Scalar x, Scalar y);
/// A float or an integer to the power of an integer.
Scalar powi(Scalar x, Scalar n);
Scalar fmod(Scalar x, Scalar y);

// Trigonometry.cpp
Scalar sin(Scalar x);
Scalar cos(Scalar x);
Scalar tan(Scalar x);
Scalar asin(Scalar x);
Scalar acos(Scalar x);
Scalar atan(Scalar x);
Scalar atan2(Scalar y, Scalar x);

/// The hardware's approximations, for f32 only.
namespace fast {
Scalar exp(Scalar x);
Scalar exp2(Scalar x);
Scalar tanh(Scalar x);
Scalar log(Scalar x);
Scalar log2(Scalar x);
Scalar log10(Scalar x);
Scalar sqrt(Scalar x);
Scalar rsqrt(Scalar x);
Scalar pow(Scalar x, Scalar y);
Scalar sin(Scalar x);
Scalar cos(Scalar x);
Scalar tan(Scalar x);
} // namespace fast

} // namespace mlir::tile::formula

#endif // TILE_LIB_CONVERSION_EXPANDMATH_FUNCTIONS_H
