// Assertions and files for the test programs.
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cyclotome.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(holds)                                                                 \
  do {                                                                               \
    if (!(holds)) {                                                                  \
      fprintf(stderr, "%s:%d: not %s\nlast error: %s\n", __FILE__, __LINE__, #holds, \
              cyclotome_last_error());                                               \
      exit(1);                                                                       \
    }                                                                                \
  } while (0)

#define OK(call) CHECK((call) == CYCLOTOME_OK)

// The call fails with CYCLOTOME_<status>, and its message has the words.
#define FAILS(call, status, words) \
  CHECK((call) == CYCLOTOME_##status && strstr(cyclotome_last_error(), words))

typedef struct {
  uint8_t* data;
  size_t len;
} file;

static inline file read_file(const char* folder, const char* name, const char* suffix) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s%s", folder, name, suffix);
  FILE* stream = fopen(path, "rb");
  CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
  file read = {NULL, (size_t)ftell(stream)};
  rewind(stream);
  CHECK((read.data = malloc(read.len)) && fread(read.data, 1, read.len, stream) == read.len);
  fclose(stream);
  return read;
}

// An uncompressed object of SEAL ends in its words.
static inline uint64_t* last_words(file object, size_t len) {
  uint64_t* words = malloc(8 * len);
  CHECK(words && 8 * len <= object.len);
  return memcpy(words, object.data + object.len - 8 * len, 8 * len);
}

static inline size_t words_in(cyclotome_shape shape) {
  return shape.count * shape.size * shape.coeff_modulus_size * shape.poly_modulus_degree;
}

// The parameters and keys in a folder of known answers, on a device.
typedef struct {
  const char* folder;
  cyclotome_context* context;
  cyclotome_evaluator* evaluator;
} seal_case;

static inline seal_case open_case(const cyclotome_device* device, const char* folder) {
  seal_case opened = {folder, NULL, NULL};
  file params = read_file(folder, "params.seal", "");
  file relin = read_file(folder, "relin_keys.seal", "");
  file galois = read_file(folder, "galois_keys.seal", "");
  OK(cyclotome_context_load(device, params.data, params.len, CYCLOTOME_ALLOW_INSECURE,
                            &opened.context));
  OK(cyclotome_evaluator_create(opened.context, relin.data, relin.len, galois.data, galois.len,
                                &opened.evaluator));
  free(params.data), free(relin.data), free(galois.data);
  return opened;
}

static inline void close_case(seal_case opened) {
  OK(cyclotome_free(opened.context));
  OK(cyclotome_free(opened.evaluator));
}

static inline cyclotome_ciphertext* load_ciphertext(seal_case from, const char* name) {
  cyclotome_ciphertext* x;
  file stored = read_file(from.folder, name, "");
  OK(cyclotome_ciphertext_load(from.context, stored.data, stored.len, &x));
  free(stored.data);
  return x;
}

static inline cyclotome_plaintext* load_plaintext(seal_case from, const char* name) {
  cyclotome_plaintext* plain;
  file stored = read_file(from.folder, name, "");
  OK(cyclotome_plaintext_load(from.context, stored.data, stored.len, &plain));
  free(stored.data);
  return plain;
}

static inline cyclotome_public_key* load_public_key(seal_case from) {
  cyclotome_public_key* key;
  file stored = read_file(from.folder, "public_key.seal", "");
  OK(cyclotome_public_key_load(from.context, stored.data, stored.len, &key));
  free(stored.data);
  return key;
}

// Whether x saves to the bytes of SEAL's file, and has its words.
static inline int is_seals(const cyclotome_ciphertext* x, seal_case from, const char* name) {
  file expected = read_file(from.folder, name, ".none");
  cyclotome_bytes saved;
  cyclotome_shape shape;
  OK(cyclotome_ciphertext_save(x, CYCLOTOME_COMPRESSION_NONE, &saved));
  OK(cyclotome_ciphertext_shape(x, &shape));
  size_t len = words_in(shape);
  uint64_t* words = malloc(8 * len);
  OK(cyclotome_ciphertext_to_words(x, words, len));
  int is_same = saved.len == expected.len && !memcmp(saved.data, expected.data, saved.len) &&
                !memcmp(words, expected.data + expected.len - 8 * len, 8 * len);
  cyclotome_bytes_free(&saved);
  free(words), free(expected.data);
  return is_same;
}

#endif
