/* Assertions and seeded randomness for the C tests. A failed check ends the program. */
#ifndef TESTS_UNIT_CHECK_H
#define TESTS_UNIT_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition, ...)                                                                                \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fprintf(stderr, "%s:%d: %s: ", __FILE__, __LINE__, #condition);                                  \
            fprintf(stderr, __VA_ARGS__);                                                                    \
            fputc('\n', stderr);                                                                             \
            exit(1);                                                                                         \
        }                                                                                                    \
    } while (0)

typedef struct {
    uint64_t state;
} Random;

static inline int setting(const char *variable, int preset)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : preset;
}

/* Seeded from the variable SEED, which is printed so that a failure can be repeated. */
static inline Random random_start(void)
{
    Random random = {(uint64_t)setting("SEED", 1)};
    printf("SEED=%d\n", (int)random.state);
    fflush(stdout);
    return random;
}

static inline uint32_t random_next(Random *random)
{
    random->state = random->state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random->state >> 32);
}

/* Both ends included. */
static inline int random_between(Random *random, int low, int high)
{
    return low + (int)((uint64_t)random_next(random) * (uint32_t)(high - low + 1) >> 32);
}

#endif
