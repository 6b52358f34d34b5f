/* Damaged copies of good files, for the short pass that stands in for a fuzzer in every test run.
 */
#ifndef FLM_TESTS_MUTATE_H
#define FLM_TESTS_MUTATE_H

#include <stdint.h>

/* Writes the file `from` to `to` with one to three faults: a changed byte, a piece dropped,
 * repeated or moved, a number replaced by an extreme one, or the end cut off. */
void test_mutate(const char *from, const char *to, uint64_t *seed);

#endif
