/* What generated equations are written in, with a CPU's whole SIMD register to a pack. The names
 * are those of ode/equations/kernels/scalar.c. FLM_PACK_WIDTH is 2, 4, 8 or 16.
 *
 * exp and log are inline because a call of libm's would spill every register that a model holds. */
#if FLM_SINGLE
typedef int32_t flm_word;
#define FLM_MANTISSA_BITS 23
#define FLM_EXPONENT_BIAS 127
#else
typedef int64_t flm_word;
#define FLM_MANTISSA_BITS 52
#define FLM_EXPONENT_BIAS 1023
#endif

#define FLM_PACKED __attribute__((vector_size(FLM_PACK_WIDTH * sizeof(real))))
typedef real flm_pack FLM_PACKED;
typedef flm_word flm_bits FLM_PACKED;
typedef flm_bits flm_mask;

#define FLM_EACH_ELEMENT(i)                                                                        \
    FLM_UNROLL                                                                                     \
    for (int i = 0; i < FLM_PACK_WIDTH; i++)

FLM_INLINE flm_pack flm_pack_of(real x) { return x - (flm_pack){0}; }
FLM_INLINE flm_bits flm_pack_bits(flm_pack x) { return (flm_bits)x; }
FLM_INLINE flm_pack flm_pack_from_bits(flm_bits bits) { return (flm_pack)bits; }

FLM_INLINE flm_pack flm_pack_choose(flm_mask mask, flm_pack yes, flm_pack no) {
    return (flm_pack)(((flm_bits)yes & mask) | ((flm_bits)no & ~mask));
}

FLM_INLINE flm_pack flm_pack_count(flm_mask mask) {
    return flm_pack_choose(mask, flm_pack_of(1), flm_pack_of(0));
}

FLM_INLINE flm_pack flm_pack_fabs(flm_pack x) {
    return (flm_pack)((flm_bits)x & ~(flm_bits)flm_pack_of(-0.0));
}

/* Adding this rounds a small number to a whole one, which the sum's low bits then hold. */
#define FLM_ROUNDER (1.5 / FLM_EPSILON)

/* Splits exp(x) into a power of two times 1 + the result. Both are meaningless out of range.
 * The polynomials here and in log are Taylor series, shortened by Chebyshev's economisation. */
FLM_INLINE flm_pack flm_pack_exp_split(flm_pack x, flm_pack *power) {
    const flm_pack biased = x * (1 / M_LN2) + (FLM_ROUNDER + FLM_EXPONENT_BIAS);
    const flm_pack whole = biased - (FLM_ROUNDER + FLM_EXPONENT_BIAS);
    *power = (flm_pack)((flm_bits)biased << FLM_MANTISSA_BITS);
    /* ln 2 in two parts, of which the first has few enough bits for an exact product. */
    const flm_pack r = x - whole * 0.693359375 + whole * 2.1219444005469058277e-4, r2 = r * r;
#if FLM_SINGLE
    return r + r2 * (0.5 + r * 0.16666577 + r2 * (0.041666465 + r * 0.00836318 + r2 * 0.001393365));
#else
    const flm_pack low = 0.5000000000000001 + r * 0.1666666666664829 +
                         r2 * (0.04166666666662413 + r * 0.008333333353728316);
    const flm_pack high =
        0.001388888891721154 + r * 1.9841208735306233e-4 +
        r2 * (2.4801521299750923e-5 + r * 2.762511379931226e-6 + r2 * 2.7620086491464514e-7);
    return r + r2 * (low + r2 * r2 * high);
#endif
}

/* Choosing afterwards keeps the comparisons off the longest chain of dependent operations. */
FLM_INLINE flm_pack flm_pack_exp_limit(flm_pack x, flm_pack value, real at_minus_infinity) {
    value =
        flm_pack_choose(x < (1 - FLM_EXPONENT_BIAS) * M_LN2, flm_pack_of(at_minus_infinity), value);
    return flm_pack_choose(x > (FLM_EXPONENT_BIAS + 0.49) * M_LN2, flm_pack_of(INFINITY), value);
}

FLM_INLINE flm_pack flm_pack_exp(flm_pack x) {
    flm_pack power;
    const flm_pack rest = flm_pack_exp_split(x, &power);
    return flm_pack_exp_limit(x, power * rest + power, 0);
}

FLM_INLINE flm_pack flm_pack_expm1(flm_pack x) {
    flm_pack power;
    const flm_pack rest = flm_pack_exp_split(x, &power);
    return flm_pack_exp_limit(x, power * rest + (power - 1), -1);
}

/* With x = 2^n m and m within a factor sqrt(2) of 1, log m is 2 atanh((m - 1) / (m + 1)). */
FLM_INLINE flm_pack flm_pack_log(flm_pack x) {
    const flm_bits above = (flm_bits)x - (flm_bits)flm_pack_of(M_SQRT1_2);
    const flm_bits n = above >> FLM_MANTISSA_BITS;
    const flm_pack m = (flm_pack)((flm_bits)x - (n << FLM_MANTISSA_BITS));
    const flm_pack whole = (flm_pack)(n + (flm_bits)flm_pack_of(FLM_ROUNDER)) - FLM_ROUNDER;
    const flm_pack s = (m - 1) / (m + 1), z = s * s, z2 = z * z;
#if FLM_SINGLE
    const flm_pack series = 2 + z * 0.66666685 + z2 * (0.39988748 + z * 0.29581095);
#else
    const flm_pack high = 0.222228638058459 + z * 0.18140133630103855 + z2 * 0.16622647408246952;
    const flm_pack series = 2 + z * 0.6666666666666206 +
                            z2 * (0.4000000001126361 + z * 0.2857142412254174) + z2 * z2 * high;
#endif
    /* The series is finite for any x, so this term decides at 0, at infinity and for NaN. */
    const flm_pack special = flm_pack_choose(x == 0, flm_pack_of(-INFINITY), flm_pack_of(NAN));
    const flm_pack regular = flm_pack_choose(x == INFINITY, x, whole * M_LN2);
    return s * series + flm_pack_choose(x > 0, regular, special);
}

/* The rest are rare in cell models, and go through the compiler's or libm's vector versions. */
#define FLM_PACK_FUNCTION(name, parameters, ...)                                                   \
    FLM_INLINE flm_pack flm_pack_##name parameters {                                               \
        real values[FLM_PACK_WIDTH];                                                               \
        FLM_PRAGMA(omp simd)                                                                       \
        for (int i = 0; i < FLM_PACK_WIDTH; i++) values[i] = flm_##name(__VA_ARGS__);              \
        __builtin_memcpy(&x, values, sizeof x);                                                    \
        return x;                                                                                  \
    }
#define FLM_PACK_UNARY(name) FLM_PACK_FUNCTION(name, (flm_pack x), x[i])
#define FLM_PACK_BINARY(name) FLM_PACK_FUNCTION(name, (flm_pack x, flm_pack y), x[i], y[i])

/* clang-format off */
FLM_PACK_UNARY(floor) FLM_PACK_UNARY(ceil)  FLM_PACK_UNARY(sqrt)
FLM_PACK_UNARY(sin)   FLM_PACK_UNARY(cos)   FLM_PACK_UNARY(tan)
FLM_PACK_UNARY(asin)  FLM_PACK_UNARY(acos)  FLM_PACK_UNARY(atan)
FLM_PACK_UNARY(sinh)  FLM_PACK_UNARY(cosh)  FLM_PACK_UNARY(tanh)
FLM_PACK_UNARY(asinh) FLM_PACK_UNARY(acosh) FLM_PACK_UNARY(atanh)
FLM_PACK_BINARY(pow)  FLM_PACK_BINARY(fmin) FLM_PACK_BINARY(fmax)
/* clang-format on */

/* A list of `pick(i, d)` for each element i. */
#define FLM_PICK_2(pick, i, d) pick(i, d), pick(i + 1, d)
#define FLM_PICK_4(pick, i, d) FLM_PICK_2(pick, i, d), FLM_PICK_2(pick, i + 2, d)
#define FLM_PICK_8(pick, i, d) FLM_PICK_4(pick, i, d), FLM_PICK_4(pick, i + 4, d)
#define FLM_PICK_16(pick, i, d) FLM_PICK_8(pick, i, d), FLM_PICK_8(pick, i + 8, d)
#define FLM_PICK_AT(width, pick, d) FLM_PICK_##width(pick, 0, d)
#define FLM_PICK(width, pick, d) FLM_PICK_AT(width, pick, d)
#ifdef __clang__
#define FLM_SHUFFLE(x, y, pick, d) __builtin_shufflevector(x, y, FLM_PICK(FLM_PACK_WIDTH, pick, d))
#else
#define FLM_SHUFFLE(x, y, pick, d)                                                                 \
    __builtin_shuffle(x, y, (flm_bits){FLM_PICK(FLM_PACK_WIDTH, pick, d)})
#endif

/* Swaps the off-diagonal blocks of size d, in every block of size 2 d. */
#define FLM_UPPER(i, d) ((i) & (d) ? FLM_PACK_WIDTH + (i) - (d) : (i))
#define FLM_LOWER(i, d) ((i) & (d) ? FLM_PACK_WIDTH + (i) : (i) + (d))
#define FLM_SWAP_BLOCKS(rows, d)                                                                   \
    FLM_EACH_ELEMENT (i) {                                                                         \
        if (i & (d)) continue;                                                                     \
        const flm_pack upper = rows[i], lower = rows[i | (d)];                                     \
        rows[i] = FLM_SHUFFLE(upper, lower, FLM_UPPER, d);                                         \
        rows[i | (d)] = FLM_SHUFFLE(upper, lower, FLM_LOWER, d);                                   \
    }

                    FLM_INLINE void flm_pack_transpose(flm_pack rows[FLM_PACK_WIDTH]) {
    FLM_SWAP_BLOCKS(rows, 1)
#if FLM_PACK_WIDTH > 2
    FLM_SWAP_BLOCKS(rows, 2)
#endif
#if FLM_PACK_WIDTH > 4
    FLM_SWAP_BLOCKS(rows, 4)
#endif
#if FLM_PACK_WIDTH > 8
    FLM_SWAP_BLOCKS(rows, 8)
#endif
}
