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

/* Splits exp(x) into a power of two, which is 0 or infinite out of range, times 1 + the result. */
FLM_INLINE flm_pack flm_pack_exp_split(flm_pack x, flm_pack *power) {
    const flm_pack least = flm_pack_of(-FLM_EXPONENT_BIAS * M_LN2);
    const flm_pack most = flm_pack_of((FLM_EXPONENT_BIAS + 1.25) * M_LN2);
    x = flm_pack_choose(x < least, least, flm_pack_choose(x > most, most, x));
    const flm_pack biased = x * (1 / M_LN2) + (FLM_ROUNDER + FLM_EXPONENT_BIAS);
    const flm_pack whole = biased - (FLM_ROUNDER + FLM_EXPONENT_BIAS);
    *power = (flm_pack)((flm_bits)biased << FLM_MANTISSA_BITS);
    /* ln 2 in two parts, of which the first has few enough bits for an exact product. */
    const flm_pack r = x - whole * 0.693359375 + whole * 2.1219444005469058277e-4, r2 = r * r;
#if FLM_SINGLE
    const flm_pack tail = 1.0 / 720 + r * (1.0 / 5040);
#else
    const flm_pack last = 1.0 / 3628800 + r * (1.0 / 39916800) + r2 * (1.0 / 479001600);
    const flm_pack tail =
        1.0 / 720 + r * (1.0 / 5040) + r2 * (1.0 / 40320 + r * (1.0 / 362880) + r2 * last);
#endif
    return r + r2 * (0.5 + r * (1.0 / 6) + r2 * (1.0 / 24 + r * (1.0 / 120) + r2 * tail));
}

FLM_INLINE flm_pack flm_pack_exp(flm_pack x) {
    flm_pack power;
    const flm_pack rest = flm_pack_exp_split(x, &power);
    return power * (1 + rest);
}

FLM_INLINE flm_pack flm_pack_expm1(flm_pack x) {
    flm_pack power;
    const flm_pack rest = flm_pack_exp_split(x, &power);
    return power * rest + (power - 1);
}

/* With x = 2^n m and m within a factor sqrt(2) of 1, log m is 2 atanh((m - 1) / (m + 1)). */
FLM_INLINE flm_pack flm_pack_log(flm_pack x) {
    const flm_bits above = (flm_bits)x - (flm_bits)flm_pack_of(M_SQRT1_2);
    const flm_bits n = above >> FLM_MANTISSA_BITS;
    const flm_pack m = (flm_pack)((flm_bits)x - (n << FLM_MANTISSA_BITS));
    const flm_pack whole = (flm_pack)(n + (flm_bits)flm_pack_of(FLM_ROUNDER)) - FLM_ROUNDER;
    const flm_pack s = (m - 1) / (m + 1), z = s * s, z2 = z * z;
#if FLM_SINGLE
    const flm_pack tail = flm_pack_of(2.0 / 9);
#else
    const flm_pack tail =
        2.0 / 9 + z * (2.0 / 11) + z2 * (2.0 / 13 + z * (2.0 / 15) + z2 * (2.0 / 17));
#endif
    const flm_pack series = 2 + z * (2.0 / 3) + z2 * (2.0 / 5 + z * (2.0 / 7) + z2 * tail);
    const flm_pack regular = flm_pack_choose(x < INFINITY, whole * M_LN2 + s * series, x);
    return flm_pack_choose(x > 0, regular,
                           flm_pack_choose(x == 0, flm_pack_of(-INFINITY), flm_pack_of(NAN)));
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
