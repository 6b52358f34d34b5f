#include "mesh/formats/vtu_arrays.h"

#include "src/core/memory.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 18, BEST_DEFLATE_RATIO = 1032 };

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Bytes from the scanner, raw or in base64. A header may be encoded with its data or apart from
 * them, so padding can come anywhere, and only drops the bits that are left over. */
typedef struct {
    flm_scanner *scanner;
    bool raw;
    uint32_t bits;
    int bit_count;
    uint8_t digit_values[256]; /* plus one */
} byte_source;

static void read_bytes(byte_source *source, int64_t count, uint8_t *bytes) {
    flm_scanner *scanner = source->scanner;
    if (source->raw) {
        const char *raw = flm_scan_bytes(scanner, count);
        if (raw) memcpy(bytes, raw, count);
        return;
    }
    const char *at = scanner->at;
    for (; count && at < scanner->end; at++) {
        const int digit = source->digit_values[(uint8_t)*at];
        if (!digit && *at != '=' && (uint8_t)*at > ' ') break;
        if (*at == '=') source->bit_count = 0;
        if (!digit) continue;
        source->bits = source->bits << 6 | (digit - 1);
        if ((source->bit_count += 6) < 8) continue;
        *bytes++ = source->bits >> (source->bit_count -= 8);
        count--;
    }
    scanner->at = at;
    if (count)
        flm_scan_fail(scanner, "the base64 data end early; is the file cut short or damaged?");
}

static int64_t read_header_word(const flm_vtu_file *file, byte_source *source) {
    uint8_t bytes[8] = {0};
    double value;
    read_bytes(source, file->header_type.size, bytes);
    flm_numbers_decode(bytes, file->header_type, file->scanner.big_endian, 1, &value);
    return (int64_t)FLM_MIN(value, 0x1p60);
}

static void check_size(flm_scanner *scanner, const flm_vtu_array *array, double stored,
                       int64_t size) {
    if (stored != (double)size)
        flm_scan_fail(scanner, "array '%.100s' holds %.16g bytes, and its piece needs %" PRId64,
                      array->name, stored, size);
}

/* The header gives the number of blocks, the size of each and of the last, and their packed sizes.
 */
static void inflate_blocks(flm_vtu_file *file, const flm_vtu_array *array, byte_source *source,
                           int64_t size, uint8_t *bytes) {
    flm_scanner *scanner = &file->scanner;
    const int64_t count = flm_scan_fits(scanner, read_header_word(file, source), 8, "blocks");
    const int64_t full = read_header_word(file, source), rest = read_header_word(file, source);
    const int64_t last = rest ? rest : full;
    check_size(scanner, array, count ? (double)(count - 1) * (double)full + (double)last : 0, size);
    int64_t *sizes, capacity = 0;
    uint8_t *packed = NULL;
    flm_scan_check(scanner, FLM_NEW(sizes, count));
    for (int64_t i = 0; i < count && !scanner->status; i++)
        sizes[i] = flm_scan_fits(scanner, read_header_word(file, source), 1, "packed bytes");
    for (int64_t i = 0; i < count && !scanner->status; i++) {
        if (!flm_scan_check(scanner, FLM_RESERVE(packed, capacity, sizes[i] + 1))) break;
        read_bytes(source, sizes[i], packed);
        const uLongf expected = i + 1 < count ? full : last;
        uLongf got = expected;
        if (!scanner->status &&
            (uncompress(bytes + i * full, &got, packed, sizes[i]) != Z_OK || got != expected))
            flm_scan_fail(scanner, "the compressed data of array '%.100s' are damaged",
                          array->name);
    }
    free(sizes);
    free(packed);
}

static void read_binary(flm_vtu_file *file, const flm_vtu_array *array, int64_t count,
                        double *values) {
    flm_scanner *scanner = &file->scanner;
    byte_source source = {.scanner = scanner, .raw = scanner->binary};
    for (int digit = 0; digit < 64; digit++)
        source.digit_values[(uint8_t)base64_digits[digit]] = digit + 1;
    const int64_t size = flm_number_bytes(array->type, count);
    uint8_t *bytes;
    if (!flm_scan_check(scanner, FLM_NEW(bytes, size))) {
        free(bytes);
        return;
    }
    if (file->compressed) {
        inflate_blocks(file, array, &source, size, bytes);
    } else {
        check_size(scanner, array, (double)read_header_word(file, &source), size);
        read_bytes(&source, size, bytes);
    }
    if (!scanner->status)
        flm_numbers_decode(bytes, array->type, scanner->big_endian, count, values);
    free(bytes);
}

static void read_text(flm_scanner *scanner, const flm_vtu_array *array, int64_t count,
                      double *values) {
    for (int64_t i = 0; i < count && !scanner->status; i++)
        values[i] = flm_scan_real(scanner, "a number");
    if (flm_scan_next(scanner))
        flm_scan_fail(scanner, "array '%.100s' has more than the %" PRId64 " values of its piece",
                      array->name, count);
}

static void seek(flm_vtu_file *file, const flm_vtu_array *array) {
    flm_scanner *scanner = &file->scanner;
    scanner->at = array->tag;
    scanner->end = scanner->content.data + scanner->content.length;
    scanner->binary = false;
    if (array->format != FLM_VTU_APPENDED) {
        if (array->start) scanner->at = array->start;
        scanner->end = array->start ? array->end : array->tag;
    } else if (!file->appended || array->offset > scanner->end - file->appended) {
        flm_scan_fail(scanner,
                      "the appended data of array '%.100s' are missing; is the file cut short?",
                      array->name);
    } else {
        scanner->at = file->appended + array->offset;
        scanner->binary = file->appended_raw;
    }
}

double *flm_vtu_array_read(flm_vtu_file *file, const flm_vtu_array *array, int64_t rows) {
    flm_scanner *scanner = &file->scanner;
    if (scanner->status) return NULL;
    seek(file, array);
    const bool text = array->format == FLM_VTU_ASCII;
    const double bytes = text ? 2
                              : (array->type.size ? array->type.size : 1.0 / 8) /
                                    (file->compressed ? BEST_DEFLATE_RATIO : 1);
    const int64_t count =
        array->components * flm_scan_fits(scanner, rows, bytes * array->components, "rows");
    double *values = NULL;
    if (!scanner->status && flm_scan_check(scanner, flm_draft_unpack(file->draft, (double)count)) &&
        flm_scan_check(scanner, FLM_NEW(values, count)) && count) {
        if (text) read_text(scanner, array, count, values);
        if (!text) read_binary(file, array, count, values);
    }
    scanner->binary = false;
    scanner->at = array->tag;
    if (!scanner->status) return values;
    free(values);
    return NULL;
}

static void write_base64(flm_output *output, const uint8_t *bytes, int64_t count) {
    char digits[4096];
    size_t length = 0;
    for (int64_t left = count; left > 0; left -= 3, bytes += 3) {
        const uint32_t bits =
            bytes[0] << 16 | (left > 1 ? bytes[1] << 8 : 0) | (left > 2 ? bytes[2] : 0);
        for (int k = 0; k < 4; k++)
            digits[length++] = k > left ? '=' : base64_digits[bits >> (18 - 6 * k) & 63];
        if (length < sizeof digits && left > 3) continue;
        flm_output_write(output, digits, length);
        length = 0;
    }
}

flm_status flm_vtu_array_write(flm_output *output, const void *bytes, int64_t count) {
    const int64_t blocks = flm_divide_up(count, BLOCK_BYTES);
    uint64_t *header;
    uint8_t *packed = NULL;
    int64_t length = 0, capacity = 0;
    FLM_TRY(FLM_NEW(header, 3 + blocks));
    memcpy(header, (uint64_t[]){blocks, BLOCK_BYTES, count % BLOCK_BYTES}, sizeof(uint64_t[3]));
    flm_status status = FLM_OK;
    for (int64_t block = 0; block < blocks && !status; block++) {
        uLongf size = compressBound(BLOCK_BYTES);
        status = FLM_RESERVE(packed, capacity, length + (int64_t)size);
        if (!status &&
            compress2(packed + length, &size, (const uint8_t *)bytes + block * BLOCK_BYTES,
                      FLM_MIN(count - block * BLOCK_BYTES, BLOCK_BYTES), Z_BEST_SPEED))
            status = flm_fail(FLM_ERROR_MEMORY, "out of host memory while compressing");
        length += header[3 + block] = size;
    }
    if (!status) write_base64(output, (const uint8_t *)header, (3 + blocks) * sizeof *header);
    if (!status) write_base64(output, packed, length);
    free(header);
    free(packed);
    return status;
}
