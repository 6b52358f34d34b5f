/* Filling structs from a YAML tree, by tables that give each key's type and range. */
#ifndef FLM_CLI_RUN_CASE_SCHEMA_H
#define FLM_CLI_RUN_CASE_SCHEMA_H

#include "cli/run/case/yaml.h"

/* What a key's value becomes. */
typedef enum {
    CLI_KEY_NUMBER,  /* double */
    CLI_KEY_INTEGER, /* int */
    CLI_KEY_FLAG,    /* bool */
    CLI_KEY_TEXT,    /* const char * */
    CLI_KEY_PATH,    /* const char *, as seen from the case file's folder */
    CLI_KEY_CHOICE,  /* int, an index among `choices` */
    CLI_KEY_MAPPING, /* a struct that `schema` describes */
    CLI_KEY_NAMED    /* CLI_LIST of such structs, from a mapping whose keys are the user's */
} cli_key_kind;

#define CLI_LIST(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        int count;                                                                                 \
    }

typedef CLI_LIST(double) cli_numbers;
typedef CLI_LIST(int) cli_integers;
typedef CLI_LIST(const char *) cli_texts;

typedef enum { CLI_ANY_SIGN, CLI_POSITIVE, CLI_NOT_NEGATIVE } cli_sign;

typedef struct {
    const char *name;
    size_t offset;
    cli_key_kind kind;
    bool required;
    /* With `most`, the value is a CLI_LIST of the kind. One item may stand without brackets. */
    int fewest, most;
    cli_sign sign;
    double largest; /* of a number's magnitude, if not 0 */
    double fallback;
    const char *const *choices; /* ended by NULL */
    const struct cli_schema *schema;
} cli_key;

/* A struct whose first member is its `const cli_yaml *source`, NULL if the file has none. */
typedef struct cli_schema {
    size_t size;
    const cli_key *keys;   /* ended by {0} */
    const char *shorthand; /* the key that a value other than a mapping stands for */
    /* Looks for contradictions, once the keys are read. */
    flm_status (*check)(const void *value);
} cli_schema;

/* Fills the zeroed `value` from the document's root, allocating on the document. */
flm_status cli_schema_read(cli_document *document, const cli_schema *schema, void *value);

/* Fails if a mapping has more than one of `keys` (ended by NULL), or none that is `required`. */
flm_status cli_schema_one_of(const cli_yaml *mapping, const char *const *keys, bool required);

#endif
