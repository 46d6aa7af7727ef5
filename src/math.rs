//! Transcendental functions from plain arithmetic.
//!
//! They have no branch and no fused multiply-add, so they vectorise and give the same bits on
//! every machine, which the standard library's do not.

/// Adding this rounds a small `f32` to a whole number, held in the low bits of the sum.
const ROUND_F32: f32 = 1.5 * (1 << 23) as f32;
const ROUND_F64: f64 = 1.5 * (1_u64 << 52) as f64;

/// The nearest whole number, for `x` under 2^22.
#[inline(always)]
pub(crate) fn round(x: f32) -> f32 {
    (x + ROUND_F32) - ROUND_F32
}

/// The nearest byte, for `x` in `0..=255`.
#[inline(always)]
pub(crate) fn round_to_byte(x: f32) -> u8 {
    round_to_fixed(x) as u8
}

/// The nearest whole number, for `x` under 2^22, as an integer.
#[inline(always)]
pub(crate) fn round_to_fixed(x: f32) -> i32 {
    (x + ROUND_F32).to_bits().wrapping_sub(ROUND_F32.to_bits()) as i32
}

/// The larger of the two, or `floor` for NaN: one instruction, unlike `f32::max`.
#[inline(always)]
pub(crate) fn at_least<F: PartialOrd>(x: F, floor: F) -> F {
    if x > floor { x } else { floor }
}

/// The smaller of the two, or `ceiling` for NaN.
#[inline(always)]
pub(crate) fn at_most<F: PartialOrd>(x: F, ceiling: F) -> F {
    if x < ceiling { x } else { ceiling }
}

/// 2^x to 3 parts in a million, for `x` up to 127. It levels off at 2^-64, clear of subnormals.
#[inline(always)]
pub(crate) fn exp2(x: f32) -> f32 {
    let x = at_least(x, -64.0);
    let whole = x + ROUND_F32;
    let f = x - (whole - ROUND_F32);
    let power =
        1.0 + f * (0.693_124_2 + f * (0.240_240_99 + f * (0.055_906_426 + f * 0.009_582_853)));
    f32::from_bits(power.to_bits().wrapping_add(whole.to_bits() << 23))
}

/// e^(-x / scale) to within 10^-5, for `x` of 0 or more. It levels off near 2 * 10^-15.
///
/// SUP's time is its count of operations, and this takes the fewest: a cubic for the 32nd root,
/// in a variable that makes its leading coefficient 1, and five squarings.
#[inline(always)]
pub(crate) fn decay(x: f32, scale: f32) -> f32 {
    const UNIT: f32 = -0.016_697_377;
    let t = at_least(x * (UNIT / scale), 32.0 * UNIT);
    let root = ((t + 1.746_300_5) * t + 1.871_477_6) * t + 1.0;
    (0..5).fold(root, |power, _| power * power)
}

/// 2^x to 1 part in 10^10, for `x` up to 1023. It levels off at 2^-512.
#[inline(always)]
pub(crate) fn exp2_f64(x: f64) -> f64 {
    const C: [f64; 8] = [
        1.0,
        0.693_147_180_704_531_5,
        0.240_226_510_665_612_68,
        0.055_504_103_659_913_29,
        0.009_618_038_132_035_342,
        0.001_333_393_505_570_982_4,
        1.546_675_632_395_347_5e-4,
        1.519_615_649_947_803e-5,
    ];
    let x = at_least(x, -512.0);
    let whole = x + ROUND_F64;
    let f = x - (whole - ROUND_F64);
    let f2 = f * f;
    let cubic = |n: usize| (C[n] + f * C[n + 1]) + f2 * (C[n + 2] + f * C[n + 3]);
    let power = cubic(0) + f2 * f2 * cubic(4);
    f64::from_bits(power.to_bits().wrapping_add(whole.to_bits() << 52))
}

/// The base 2 logarithm to about 10^-6, for positive `x`. Zero gives -127.
#[inline(always)]
pub(crate) fn log2(x: f32) -> f32 {
    let lowest_mantissa = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let exponent = x.to_bits().wrapping_sub(lowest_mantissa) as i32 >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32)) - 1.0;
    let tail = -0.358_961_85 + m * (0.297_262_6 + m * (-0.272_697_9 + m * 0.170_634_43));
    exponent as f32 + m * (1.442_699_7 + m * (-0.721_375_9 + m * (0.480_465_02 + m * tail)))
}

/// The base 2 logarithm to within 10^-12, for positive normal `x`. It is exact at powers of two.
pub(crate) fn log2_f64(x: f64) -> f64 {
    let lowest_mantissa = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let exponent = x.to_bits().wrapping_sub(lowest_mantissa) as i64 >> 52;
    let m = f64::from_bits(x.to_bits().wrapping_sub((exponent << 52) as u64));
    // ln m is 2 atanh s, whose series gains five bits a term.
    let s = (m - 1.0) / (m + 1.0);
    let series = (0..10).rev().fold(0.0, |sum, n| sum * (s * s) + 1.0 / f64::from(2 * n + 1));
    exponent as f64 + 2.0 * std::f64::consts::LOG2_E * s * series
}

/// The natural logarithm, like [`log2`].
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    std::f32::consts::LN_2 * log2(x)
}

/// `x` to the power `p`, for positive `x`.
#[inline(always)]
pub(crate) fn power(x: f32, p: f32) -> f32 {
    exp2(p * log2(x))
}

/// The cube root to a few parts in a million.
#[inline(always)]
pub(crate) fn cube_root(x: f32) -> f32 {
    // A third of the exponent gives the inverse root roughly, and two steps of third order refine it.
    let mut inverse = f32::from_bits(0x54a2_32a3 - x.abs().to_bits() / 3);
    for _ in 0..2 {
        let error = 1.0 - x.abs() * inverse * inverse * inverse;
        inverse += inverse * error * (1.0 / 3.0 + error * (2.0 / 9.0));
    }
    x * inverse * inverse
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_polynomials_keep_their_stated_accuracy() {
        for step in -60_000..=60_000 {
            let x = step as f32 / 1000.0;
            let exact = f64::from(x).exp2();
            assert!((f64::from(exp2(x)) / exact - 1.0).abs() < 3.1e-6, "exp2({x})");
            assert!(
                (f64::from(cube_root(-exact as f32)) / -exact.cbrt() - 1.0).abs() < 3e-6,
                "cube root of 2^{x}"
            );
            assert!((exp2_f64(x.into()) / exact - 1.0).abs() < 1e-10, "exp2_f64({x})");
            assert!((log2(exact as f32) - x).abs() < 1e-6 * x.abs().max(1.0), "log2 of 2^{x}");
        }
        for x in (0..100_000).map(|step| step as f32 / 100.0) {
            assert!(
                (f64::from(decay(x, 8.0)) - (f64::from(x) / -8.0).exp()).abs() < 1e-5,
                "decay({x})"
            );
        }
        assert_eq!((decay(0.0, 8.0), cube_root(0.0)), (1.0, 0.0));
        assert_eq!((exp2(0.0), exp2_f64(0.0), log2(1.0)), (1.0, 1.0, 0.0));
        assert_eq!(exp2(f32::NEG_INFINITY), 0.5_f32.powi(64));
    }

    #[test]
    fn the_wide_logarithm_keeps_its_stated_accuracy() {
        for step in -100_000..=100_000 {
            let x = (f64::from(step) / 99.7).exp2();
            assert!((log2_f64(x) - x.log2()).abs() < 1e-12, "log2_f64({x})");
        }
        assert_eq!([f64::MIN_POSITIVE, 0.5, 1.0, 1024.0].map(log2_f64), [-1022.0, -1.0, 0.0, 10.0]);
    }
}
