// misuse DEVICE BFV_FOLDER CKKS_FOLDER: every mistake gets its status and a message, and changes
// nothing.
#include <fenv.h>
#include <math.h>

#include "support.h"

static cyclotome_device* device;
static seal_case bfv, ckks;

static void devices_and_handles(void) {
  CHECK(!strcmp(cyclotome_last_error(), ""));
  cyclotome_device* other = device;
  FAILS(cyclotome_device_open("abacus", &other), INVALID_ARGUMENT, "unknown device `abacus`");
  CHECK(other == NULL);
  FAILS(cyclotome_device_open("\xff", &other), INVALID_ARGUMENT, "unknown device");
  FAILS(cyclotome_device_open("cuda:4096", &other), NO_DEVICE, "");
  FAILS(cyclotome_device_open(NULL, &other), INVALID_ARGUMENT, "`name` is null");
  FAILS(cyclotome_device_open("cpu", NULL), INVALID_ARGUMENT, "`result` is null");

  const char* name;
  OK(cyclotome_device_open("cpu", &other));
  OK(cyclotome_device_name(other, &name));
  CHECK(!strcmp(name, "cpu"));
  OK(cyclotome_free(other));
  FAILS(cyclotome_device_name(other, &name), INVALID_ARGUMENT, "`device` was freed");
  FAILS(cyclotome_free(other), INVALID_ARGUMENT, "was freed");
  FAILS(cyclotome_free(&name), INVALID_ARGUMENT, "no handle");
  FAILS(cyclotome_device_name(NULL, &name), INVALID_ARGUMENT, "`device` is null");
  FAILS(cyclotome_device_name((void*)bfv.context, &name), INVALID_ARGUMENT, "is not a device");
  OK(cyclotome_free(NULL));
  cyclotome_bytes_free(NULL);
}

static void transforms(void) {
  cyclotome_ntt* plan;
  FAILS(cyclotome_ntt_create(device, 6, 17, 2, &plan), INVALID_PARAMETERS, "power of two");
  FAILS(cyclotome_ntt_create(device, SIZE_MAX, 17, 2, &plan), INVALID_PARAMETERS, "power of two");
  FAILS(cyclotome_ntt_create(device, 4, 33, 2, &plan), INVALID_PARAMETERS, "not prime");
  FAILS(cyclotome_ntt_create(device, 4, 0, 0, &plan), INVALID_PARAMETERS, "not prime");
  FAILS(cyclotome_ntt_create(device, 4, UINT64_MAX, 2, &plan), INVALID_PARAMETERS, "too large");
  FAILS(cyclotome_ntt_create(device, 16, 17, 3, &plan), INVALID_PARAMETERS, "root");
  FAILS(cyclotome_ntt_create(device, 4, 17, 4, &plan), INVALID_PARAMETERS, "root");

  OK(cyclotome_ntt_create(device, 4, 17, 2, &plan));
  uint64_t words[] = {1, 2, 3, 67, 5, 6, 68, 8}, before[8];
  memcpy(before, words, sizeof words);
  uint64_t *both[] = {words, words + 4}, *overlapping[] = {words + 3, words},
           *lacking[] = {words, 0};
  FAILS(cyclotome_ntt_forward(plan, words, 8), INVALID_DATA, "word 6 of `words`");
  FAILS(cyclotome_ntt_inverse_batch(plan, both, 2, 4), INVALID_DATA, "word 2 of `arrays[1]`");
  FAILS(cyclotome_ntt_forward(plan, words, 3), INVALID_ARGUMENT, "3 words");
  FAILS(cyclotome_ntt_forward_batch(plan, both, 2, 3), INVALID_ARGUMENT, "3 words");
  FAILS(cyclotome_ntt_forward(plan, NULL, 4), INVALID_ARGUMENT, "`words` is null");
  FAILS(cyclotome_ntt_forward(plan, (void*)((char*)words + 4), 4), INVALID_ARGUMENT, "aligned");
  FAILS(cyclotome_ntt_inverse(plan, words, SIZE_MAX - 3), INVALID_ARGUMENT, "length");
  FAILS(cyclotome_ntt_forward_batch(plan, overlapping, 2, 4), INVALID_ARGUMENT, "overlap");
  FAILS(cyclotome_ntt_forward_batch(plan, lacking, 2, 4), INVALID_ARGUMENT, "`arrays[1]` is null");
  FAILS(cyclotome_ntt_forward_batch(plan, NULL, 2, 4), INVALID_ARGUMENT, "`arrays` is null");
  OK(cyclotome_ntt_forward(plan, NULL, 0));
  OK(cyclotome_ntt_forward_batch(plan, NULL, 0, 4));
  CHECK(!memcmp(words, before, sizeof words));
  OK(cyclotome_free(plan));
}

static void bytes(void) {
  file params = read_file(bfv.folder, "params.seal", ""), a = read_file(bfv.folder, "a.ct", "");
  file keys = read_file(bfv.folder, "galois_keys.seal", "");
  cyclotome_context* context;
  FAILS(cyclotome_context_load(device, params.data, params.len, 0, &context), INVALID_PARAMETERS,
        "security");
  FAILS(cyclotome_context_load(device, params.data, params.len, 3, &context), INVALID_ARGUMENT,
        "`flags`");
  FAILS(cyclotome_context_load(device, a.data, a.len, 0, &context), INVALID_DATA, "");

  cyclotome_evaluator* evaluator;
  FAILS(cyclotome_evaluator_create(bfv.context, keys.data, keys.len, NULL, 0, &evaluator),
        INVALID_DATA, "`relin_keys`");
  FAILS(cyclotome_evaluator_create(bfv.context, NULL, 0, NULL, 9, &evaluator), INVALID_ARGUMENT,
        "`galois_keys` is null");

  cyclotome_ciphertext* x;
  cyclotome_plaintext* plain;
  FAILS(cyclotome_ciphertext_load(ckks.context, a.data, a.len, &x), INVALID_DATA, "parameters");
  FAILS(cyclotome_plaintext_load(bfv.context, a.data, a.len, &plain), INVALID_DATA, "");
  for (size_t len = 0; len < a.len; len += 1 + len / 2) {
    FAILS(cyclotome_ciphertext_load(bfv.context, a.data, len, &x), INVALID_DATA, "truncated");
  }
  free(params.data), free(a.data), free(keys.data);
}

static void words(seal_case from) {
  cyclotome_ciphertext *x = load_ciphertext(from, "a.ct"), *y;
  cyclotome_shape shape, wrong;
  OK(cyclotome_ciphertext_shape(x, &shape));
  size_t len = words_in(shape);
  uint64_t* words = calloc(len + 1, 8);
  FAILS(cyclotome_ciphertext_to_words(x, words, len + 1), INVALID_ARGUMENT, "words");
  FAILS(cyclotome_ciphertext_to_words(x, words, len - 1), INVALID_ARGUMENT, "words");
  for (size_t i = 0; i <= len; i++) CHECK(words[i] == 0);
  OK(cyclotome_ciphertext_to_words(x, words, len));

#define REFUSED(field, value, status, text) \
  wrong = shape, wrong.field = value;       \
  FAILS(cyclotome_ciphertext_from_words(from.context, &wrong, words, len, &y), status, text)
  REFUSED(is_ntt_form, !shape.is_ntt_form, INVALID_DATA, "`is_ntt_form`");
  REFUSED(poly_modulus_degree, 16, INVALID_DATA, "`poly_modulus_degree`");
  REFUSED(coeff_modulus_size, 0, INVALID_DATA, "`coeff_modulus_size`");
  REFUSED(coeff_modulus_size, shape.coeff_modulus_size + 1, INVALID_DATA, "`coeff_modulus_size`");
  REFUSED(scale, -1, INVALID_DATA, "scale");
  REFUSED(correction_factor, 2, INVALID_DATA, "`correction_factor`");
  REFUSED(size, 3, INVALID_ARGUMENT, "`len`");
  REFUSED(count, SIZE_MAX, INVALID_ARGUMENT, "`len`");
  FAILS(cyclotome_ciphertext_from_words(from.context, NULL, words, len, &y), INVALID_ARGUMENT,
        "`shape` is null");
  words[5] = UINT64_MAX;
  REFUSED(count, 1, INVALID_DATA, "word 5");
  free(words);
  OK(cyclotome_free(x));
}

static void operations(void) {
  cyclotome_ciphertext *a = load_ciphertext(bfv, "a.ct"), *low = load_ciphertext(bfv, "low_a.ct");
  cyclotome_ciphertext *real = load_ciphertext(ckks, "a.ct"), *result = a, *other;
  cyclotome_plaintext* plain = load_plaintext(ckks, "p.pt");
  FAILS(cyclotome_add(bfv.evaluator, a, low, &result), INVALID_OPERATION, "levels");
  CHECK(result == NULL);
  FAILS(cyclotome_add(bfv.evaluator, a, real, &result), INVALID_OPERATION, "schemes");
  FAILS(cyclotome_negate(bfv.evaluator, real, &result), INVALID_OPERATION, "schemes");
  FAILS(cyclotome_add_plain(bfv.evaluator, a, plain, &result), INVALID_OPERATION, "schemes");
  FAILS(cyclotome_add(bfv.evaluator, a, NULL, &result), INVALID_ARGUMENT, "`y` is null");
  FAILS(cyclotome_add(bfv.evaluator, a, (void*)plain, &result), INVALID_ARGUMENT, "ciphertext");
  FAILS(cyclotome_rescale_to_next(bfv.evaluator, a, &result), INVALID_OPERATION, "CKKS");
  FAILS(cyclotome_rotate_rows(ckks.evaluator, real, 1, &result), INVALID_OPERATION, "BFV");
  FAILS(cyclotome_rotate_rows(bfv.evaluator, a, INT64_MIN, &result), INVALID_OPERATION, "range");
  FAILS(cyclotome_apply_galois(bfv.evaluator, a, 2, &result), INVALID_OPERATION, "odd");
  FAILS(cyclotome_set_scale(ckks.evaluator, real, 0, &result), INVALID_OPERATION, "scale");

  cyclotome_shape shape;
  OK(cyclotome_set_scale(ckks.evaluator, real, 1e6, &other));
  OK(cyclotome_ciphertext_shape(other, &shape));
  CHECK(shape.scale == 1e6);
  FAILS(cyclotome_add(ckks.evaluator, real, other, &result), INVALID_OPERATION, "scales");
  OK(cyclotome_free(other));

  cyclotome_evaluator* keyless;
  OK(cyclotome_evaluator_create(bfv.context, NULL, 0, NULL, 0, &keyless));
  FAILS(cyclotome_multiply_relinearize(keyless, a, a, &result), MISSING_KEY, "RelinKeys");
  FAILS(cyclotome_rotate_rows(keyless, a, 1, &result), MISSING_KEY, "rotation by 1");

  cyclotome_bytes saved;
  cyclotome_ciphertext *unlike[] = {a, low}, *mixed[] = {a, real}, *pair[] = {a, a};
  FAILS(cyclotome_ciphertext_stack(unlike, 2, &result), INVALID_OPERATION, "levels");
  FAILS(cyclotome_ciphertext_stack(mixed, 2, &result), INVALID_OPERATION, "schemes");
  FAILS(cyclotome_ciphertext_stack(pair, 0, &result), INVALID_ARGUMENT, "`count`");
  OK(cyclotome_ciphertext_stack(pair, 2, &other));
  FAILS(cyclotome_ciphertext_item(other, 2, &result), INVALID_ARGUMENT, "batch of 2");
  FAILS(cyclotome_ciphertext_save(other, 0, &saved), INVALID_OPERATION, "batch");
  FAILS(cyclotome_ciphertext_save(a, 3, &saved), INVALID_ARGUMENT, "`compression`");
  OK(cyclotome_sub(keyless, a, a, &result));
  FAILS(cyclotome_ciphertext_save(result, 0, &saved), INVALID_OPERATION, "transparent");
  CHECK(saved.data == NULL && saved.len == 0);
  cyclotome_bytes_free(&saved);

  CHECK(is_seals(a, bfv, "a.ct"));
  const void* handles[] = {a, low, real, plain, keyless, other, result};
  for (size_t i = 0; i < COUNT(handles); i++) OK(cyclotome_free(handles[i]));
}

static void public_keys(void) {
  file stored = read_file(ckks.folder, "public_key.seal", ".none");
  file secret = read_file(ckks.folder, "secret_key.seal", "");
  cyclotome_public_key* key;
#define NO_KEY(context, data, len, status, text) \
  FAILS(cyclotome_public_key_load(context, data, len, &key), status, text)
  NO_KEY(bfv.context, stored.data, stored.len, INVALID_DATA, "parameters");
  NO_KEY(ckks.context, stored.data, stored.len - 1, INVALID_DATA, "truncated");
  NO_KEY(ckks.context, secret.data, secret.len, INVALID_DATA, "");
  NO_KEY(ckks.context, NULL, 9, INVALID_ARGUMENT, "`bytes` is null");
  NO_KEY(NULL, stored.data, stored.len, INVALID_ARGUMENT, "`context` is null");
  memset(stored.data + stored.len / 2, 0, stored.len - stored.len / 2);
  NO_KEY(ckks.context, stored.data, stored.len, INVALID_DATA, "look random");
  CHECK(key == NULL);
  free(stored.data), free(secret.data);
}

static void replies(void) {
  cyclotome_public_key *key = load_public_key(bfv), *real_key = load_public_key(ckks);
  cyclotome_ciphertext *a = load_ciphertext(bfv, "a.ct"), *real = load_ciphertext(ckks, "a.ct");
  cyclotome_ciphertext *triple = load_ciphertext(bfv, "multiply.ct"), *y = a, *flooded, *zero;
  FAILS(cyclotome_rerandomize(NULL, a, &y), INVALID_ARGUMENT, "`key` is null");
  CHECK(y == NULL);
  FAILS(cyclotome_rerandomize((void*)bfv.evaluator, a, &y), INVALID_ARGUMENT, "not a public key");
  FAILS(cyclotome_rerandomize(key, NULL, &y), INVALID_ARGUMENT, "`x` is null");
  FAILS(cyclotome_rerandomize(key, a, NULL), INVALID_ARGUMENT, "`result` is null");
  FAILS(cyclotome_rerandomize(key, real, &y), INVALID_OPERATION, "schemes");
  FAILS(cyclotome_rerandomize(key, triple, &y), INVALID_OPERATION, "polynomials");

  FAILS(cyclotome_flood(real_key, real, 60, 20, &y), INVALID_OPERATION, "BFV");
  FAILS(cyclotome_flood(key, triple, 100, 40, &y), INVALID_OPERATION, "polynomials");
  FAILS(cyclotome_flood(key, a, 45, 40, &y), INVALID_OPERATION, "a noise budget of 50 bits");
  FAILS(cyclotome_flood(key, a, 0, 0, &y), INVALID_OPERATION, "cyclotome_mod_switch_to_next");
  FAILS(cyclotome_flood(key, a, 100, UINT32_MAX, &y), INVALID_OPERATION, "flooding needs");
  FAILS(cyclotome_flood(key, a, 200, 40, &y), INVALID_ARGUMENT, "`noise_budget`");
  FAILS(cyclotome_flood(key, a, UINT32_MAX, 40, &y), INVALID_ARGUMENT, "`noise_budget`");
  OK(cyclotome_flood(key, a, 52, 40, &flooded));
  FAILS(cyclotome_square(bfv.evaluator, flooded, &y), INVALID_OPERATION, "flooding has left");

  FAILS(cyclotome_flood_ckks(key, a, 12, 0.1, &y), INVALID_OPERATION, "CKKS");
  const double precisions[] = {NAN, INFINITY, -INFINITY, -1e9, 29};
  for (size_t i = 0; i < COUNT(precisions); i++) {
    FAILS(cyclotome_flood_ckks(real_key, real, precisions[i], 0.1, &y), INVALID_ARGUMENT,
          "`precision`");
  }
  const double deviations[] = {NAN, INFINITY, -1, 0, 1e-9, 1e30};
  for (size_t i = 0; i < COUNT(deviations); i++) {
    FAILS(cyclotome_flood_ckks(real_key, real, 12, deviations[i], &y), INVALID_ARGUMENT,
          "deviation");
  }
  // It would do for a precision of 12.
  FAILS(cyclotome_flood_ckks(real_key, real, 2, 0.1, &y), INVALID_ARGUMENT, "deviation");

  // A transparent ciphertext can be saved once it is re-randomised.
  cyclotome_bytes saved;
  OK(cyclotome_sub(bfv.evaluator, a, a, &zero));
  OK(cyclotome_rerandomize(key, zero, &y));
  OK(cyclotome_ciphertext_save(y, CYCLOTOME_COMPRESSION_NONE, &saved));
  cyclotome_bytes_free(&saved);

  const void* handles[] = {key, real_key, a, real, triple, y, flooded, zero};
  for (size_t i = 0; i < COUNT(handles); i++) OK(cyclotome_free(handles[i]));
}

// The cap also shows that a freed handle gives its memory back.
static void memory(void) {
  cyclotome_ciphertext *x = load_ciphertext(ckks, "a.ct"), *results[4096];
  OK(cyclotome_device_set_memory_cap(device, 4 << 20));
  size_t fitted[2] = {0, 0};
  for (size_t round = 0; round < 2; round++) {
    size_t* count = &fitted[round];
    while (cyclotome_negate(ckks.evaluator, x, &results[*count]) == CYCLOTOME_OK) {
      CHECK(++*count < COUNT(results));
    }
    FAILS(cyclotome_negate(ckks.evaluator, x, &results[*count]), OUT_OF_MEMORY, "no room");
    for (size_t i = 0; i < *count; i++) OK(cyclotome_free(results[i]));
  }
  CHECK(fitted[0] > 0 && fitted[0] == fitted[1]);
  OK(cyclotome_device_set_memory_cap(device, SIZE_MAX));
  OK(cyclotome_free(x));
}

static void rounding_modes(void) {
  cyclotome_ntt* plan;
  OK(cyclotome_ntt_create(device, 4, 17, 2, &plan));
  cyclotome_ciphertext *x = load_ciphertext(bfv, "a.ct"), *y;
  uint64_t words[] = {1, 2, 3, 4}, *arrays[] = {words};
  const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (size_t i = 0; i < COUNT(modes); i++) {
    volatile double one = 1, tiny = 0x1p-60;
    CHECK(!fesetround(modes[i]));
    // Valgrind rounds to nearest in every mode.
    if (one + tiny != one - tiny) {
      FAILS(cyclotome_ntt_forward(plan, words, 4), INVALID_ARGUMENT, "rounding mode");
      FAILS(cyclotome_ntt_inverse_batch(plan, arrays, 1, 4), INVALID_ARGUMENT, "rounding mode");
      FAILS(cyclotome_square(bfv.evaluator, x, &y), INVALID_ARGUMENT, "rounding mode");
    }
  }
  OK(cyclotome_free(plan));
  OK(cyclotome_free(x));
  CHECK(!fesetround(FE_TONEAREST));
}

int main(int argc, char** argv) {
  CHECK(argc == 4);
  OK(cyclotome_device_open(argv[1], &device));
  bfv = open_case(device, argv[2]), ckks = open_case(device, argv[3]);
  devices_and_handles();
  transforms();
  bytes();
  words(bfv), words(ckks);
  operations();
  public_keys();
  replies();
  memory();
  rounding_modes();
  close_case(bfv), close_case(ckks);
  OK(cyclotome_free(device));
}
