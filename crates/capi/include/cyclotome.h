/* Cyclotome's C interface. docs/c.md is its manual.
 *
 * A function that can fail returns a cyclotome_status. On failure it sets a handle that it would
 * have made to NULL, and leaves a message for cyclotome_last_error. It changes no other data of the
 * caller, except that after CYCLOTOME_DEVICE_FAILURE, CYCLOTOME_DEVICE_LOST or
 * CYCLOTOME_INTERNAL_ERROR the words that it was to write are unspecified.
 *
 * Threads may share every handle. A handle keeps alive what it was made from, so handles may be
 * freed in any order. No call keeps a pointer to the caller's memory.
 *
 * Results have SEAL's bits, so a request and its reply give away the plaintexts that went into the
 * reply. Pass a result through cyclotome_rerandomize or a flood before it leaves the server.
 */

#ifndef CYCLOTOME_H
#define CYCLOTOME_H

/* Generated from the Rust sources by tests/header.rs. */

#include <stddef.h>
#include <stdint.h>

// A flag of cyclotome_bootstrap: fill the other slots with copies of the kept ones.
#define CYCLOTOME_BOOTSTRAP_REPEATED 1

// A flag of cyclotome_bootstrap: keep only the real parts, which is faster.
#define CYCLOTOME_BOOTSTRAP_REAL 2

// A flag of cyclotome_bootstrap: take twice the time, for up to twice the precision.
#define CYCLOTOME_BOOTSTRAP_ITERATED 4

// SEAL's compr_mode_type::none.
#define CYCLOTOME_COMPRESSION_NONE 0

// SEAL's compr_mode_type::zlib.
#define CYCLOTOME_COMPRESSION_ZLIB 1

// SEAL's compr_mode_type::zstd.
#define CYCLOTOME_COMPRESSION_ZSTD 2

// A flag of cyclotome_context_load: take parameters below 128-bit security, as SEAL does under
// sec_level_type::none.
#define CYCLOTOME_ALLOW_INSECURE 1

// Bootstrapping keys on the device of their context.
typedef struct cyclotome_bootstrap_keys cyclotome_bootstrap_keys;

// A ciphertext on the device of its context, or a batch of them. It never changes.
typedef struct cyclotome_ciphertext cyclotome_ciphertext;

// Parameters of BFV, BGV or CKKS, made ready on a device.
typedef struct cyclotome_context cyclotome_context;

// A GPU or the CPU. Open a GPU once: objects from two handles of it do not mix.
typedef struct cyclotome_device cyclotome_device;

// Evaluation keys with a stream of work. On a GPU, the calls on one evaluator run in turn.
typedef struct cyclotome_evaluator cyclotome_evaluator;

// A plaintext on the device of its context.
typedef struct cyclotome_plaintext cyclotome_plaintext;

// A plan for the transforms of one length under one prime.
typedef struct cyclotome_ntt cyclotome_ntt;

// A public key on the device of its context.
typedef struct cyclotome_public_key cyclotome_public_key;

// The outcome of a call. A later release may add codes, and never renumbers one.
typedef int32_t cyclotome_status;

// Puts up to `len` bytes of `source` into `buffer`, and returns their count: 0 at the end, and a
// negative number on failure. It runs on the calling thread, and must not throw or jump.
typedef ptrdiff_t (*cyclotome_reader)(void *source, uint8_t *buffer, size_t len);

// Bytes that the library has allocated. Give them back, unchanged, to cyclotome_bytes_free.
typedef struct cyclotome_bytes {
    uint8_t *data;
    size_t len;
} cyclotome_bytes;

// What a ciphertext has beside its words. But for `count`, the fields are the methods of SEAL's
// Ciphertext. The words are ordered by item, polynomial, prime and coefficient, so there are
// count * size * coeff_modulus_size * poly_modulus_degree of them.
typedef struct cyclotome_shape {
    // The items of a batch; 1 for one ciphertext.
    size_t count;
    size_t size;
    size_t coeff_modulus_size;
    size_t poly_modulus_degree;
    // 1 unless the scheme is CKKS.
    double scale;
    // 1 unless the scheme is BGV.
    uint64_t correction_factor;
    // 0 in BFV, and 1 in BGV and CKKS. No other form is taken.
    uint32_t is_ntt_form;
} cyclotome_shape;

// The call did its work.
#define CYCLOTOME_OK 0

// A null or misaligned pointer, a wrong length, a freed handle, an unknown name or constant, a
// number that a flood cannot take, or a rounding mode other than FE_TONEAREST.
#define CYCLOTOME_INVALID_ARGUMENT 1

// Parameters that are insecure or unsupported, or cannot bootstrap; or a length, prime or root
// without a transform.
#define CYCLOTOME_INVALID_PARAMETERS 2

// Bytes or words that are damaged, out of range or of other parameters, or a degenerate key.
#define CYCLOTOME_INVALID_DATA 3

// Operands that do not suit the operation or each other, in level, scale, size, noise or scheme.
#define CYCLOTOME_INVALID_OPERATION 4

// The evaluator lacks a relinearization key, a Galois key or bootstrapping keys.
#define CYCLOTOME_MISSING_KEY 5

// The device or its memory cap has no room. Free something, and call again.
#define CYCLOTOME_OUT_OF_MEMORY 6

// There is no such GPU or FPGA, or no driver, kernels or bitstream for it.
#define CYCLOTOME_NO_DEVICE 7

// The driver or the system refused this call. The device stays usable.
#define CYCLOTOME_DEVICE_FAILURE 8

// The GPU had a fault, and all that it held is gone. Only a new process recovers.
#define CYCLOTOME_DEVICE_LOST 9

// A bug in the library, or faulty hardware. Please report it.
#define CYCLOTOME_INTERNAL_ERROR 10

// The caller's cyclotome_reader has failed.
#define CYCLOTOME_READ_FAILURE 11

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The bytes that the bootstrapping keys of a context take when stored, and the bytes of device
// memory that bootstrapping takes with them.
cyclotome_status cyclotome_bootstrap_sizes(const struct cyclotome_context *context,
                                           uint64_t *stored,
                                           uint64_t *memory);

// Loads what `cyclotome keygen --bootstrap-keys` wrote.
cyclotome_status cyclotome_bootstrap_keys_load(const struct cyclotome_context *context,
                                               const uint8_t *bytes,
                                               size_t len,
                                               struct cyclotome_bootstrap_keys **result);

// cyclotome_bootstrap_keys_load, one key at a time, so that the host never holds their gigabytes as
// bytes. It calls `read` with `source`, and takes no byte after the keys.
cyclotome_status cyclotome_bootstrap_keys_read(const struct cyclotome_context *context,
                                               cyclotome_reader read,
                                               void *source,
                                               struct cyclotome_bootstrap_keys **result);

// cyclotome_evaluator_clone, for an evaluator that also bootstraps. All its keys must be of one secret.
cyclotome_status cyclotome_evaluator_with_bootstrap_keys(const struct cyclotome_evaluator *evaluator,
                                                         const struct cyclotome_bootstrap_keys *keys,
                                                         struct cyclotome_evaluator **result);

// CKKS: the same values at the top level, from any level.
//
// `slots` is 0 for all, or a power of two. Then only so many are kept, which is faster, and the
// others become zeros. `flags` is 0 or a sum of the CYCLOTOME_BOOTSTRAP flags.
//
// The error is in proportion to the largest size that a value may have. `bound` is your word for
// that size, or 0 to take it from the estimate of `x`. A ciphertext from words has no estimate, and
// is refused.
cyclotome_status cyclotome_bootstrap(const struct cyclotome_evaluator *evaluator,
                                     const struct cyclotome_ciphertext *x,
                                     size_t slots,
                                     uint32_t flags,
                                     double bound,
                                     struct cyclotome_ciphertext **result);

// The primes that `x` can still drop, which in CKKS are the products left. Parameters that
// bootstrap keep some primes for that, so it may be less than coeff_modulus_size - 1.
cyclotome_status cyclotome_ciphertext_levels_left(const struct cyclotome_ciphertext *x,
                                                  size_t *result);

// Loads what Ciphertext::save wrote, compressed or not, seeded or not.
cyclotome_status cyclotome_ciphertext_load(const struct cyclotome_context *context,
                                           const uint8_t *bytes,
                                           size_t len,
                                           struct cyclotome_ciphertext **result);

// Waits for `x`, and gives bytes for Ciphertext::load, in the version of SEAL that saved the
// parameters. It refuses a batch, and a transparent ciphertext. On failure `result` is empty.
//
// Under parameters in Cyclotome's format it writes that, which holds a batch and has no compression.
//
// It does not re-randomise: see cyclotome_rerandomize.
cyclotome_status cyclotome_ciphertext_save(const struct cyclotome_ciphertext *x,
                                           uint32_t compression,
                                           struct cyclotome_bytes *result);

// Frees the bytes, and leaves `bytes` empty. NULL and empty ones are allowed.
void cyclotome_bytes_free(struct cyclotome_bytes *bytes);

// Joins ciphertexts of one level, size, scale and correction factor into a batch. Operations act
// on a batch item by item, and an operand of one item pairs with each item of the other.
cyclotome_status cyclotome_ciphertext_stack(struct cyclotome_ciphertext *const *parts,
                                            size_t count,
                                            struct cyclotome_ciphertext **result);

// One item of a batch, from 0. It shares the batch's memory.
cyclotome_status cyclotome_ciphertext_item(const struct cyclotome_ciphertext *batch,
                                           size_t index,
                                           struct cyclotome_ciphertext **result);

// Loads what EncryptionParameters::save wrote, in SEAL 3.6, 3.7 or 4.x. `flags` is 0 or
// CYCLOTOME_ALLOW_INSECURE.
//
// It also loads parameters in Cyclotome's format, which alone can bootstrap. Every object of such a
// context is loaded and saved in that format, and its evaluators align levels and scales.
cyclotome_status cyclotome_context_load(const struct cyclotome_device *device,
                                        const uint8_t *bytes,
                                        size_t len,
                                        uint32_t flags,
                                        struct cyclotome_context **result);

// Loads what Plaintext::save wrote: in NTT form for CKKS, and otherwise not.
cyclotome_status cyclotome_plaintext_load(const struct cyclotome_context *context,
                                          const uint8_t *bytes,
                                          size_t len,
                                          struct cyclotome_plaintext **result);

// Opens "auto" (the first GPU, or else the CPU), "cpu", "cuda", "cuda:N", or "checked:NAME", which
// repeats every operation on the CPU and compares.
cyclotome_status cyclotome_device_open(const char *name, struct cyclotome_device **result);

// Tells which device was opened, such as "cuda:0". The text is valid until `device` is freed.
cyclotome_status cyclotome_device_name(const struct cyclotome_device *device, const char **result);

// Limits the memory that the library holds on a device. SIZE_MAX lifts the limit.
cyclotome_status cyclotome_device_set_memory_cap(const struct cyclotome_device *device,
                                                 size_t bytes);

// Loads what RelinKeys::save and GaloisKeys::save wrote. Either may be absent, with a length of 0.
cyclotome_status cyclotome_evaluator_create(const struct cyclotome_context *context,
                                            const uint8_t *relin_keys,
                                            size_t relin_keys_len,
                                            const uint8_t *galois_keys,
                                            size_t galois_keys_len,
                                            struct cyclotome_evaluator **result);

// An evaluator with the same keys and a stream of its own, for another thread. It copies no key.
cyclotome_status cyclotome_evaluator_clone(const struct cyclotome_evaluator *evaluator,
                                           struct cyclotome_evaluator **result);

// Frees a handle of any type. NULL is allowed. A second free is CYCLOTOME_INVALID_ARGUMENT.
cyclotome_status cyclotome_free(const void *handle);

// Plans transforms mod X^n + 1. `n` is a power of two from 2 to 2^28, `prime` is below 2^62, and
// `root` is a primitive 2n-th root of unity: SEAL's NTTTables::get_root(), or OpenFHE's
// GetRootOfUnity().
cyclotome_status cyclotome_ntt_create(const struct cyclotome_device *device,
                                      size_t n,
                                      uint64_t prime,
                                      uint64_t root,
                                      struct cyclotome_ntt **result);

// Turns coefficients in natural order into values in bit-reversed order, in place. `len` counts
// words, and is a multiple of n: each n of them are one polynomial. As in SEAL's lazy transforms,
// a word may be up to 4 * prime - 1. Results are below the prime.
cyclotome_status cyclotome_ntt_forward(const struct cyclotome_ntt *plan,
                                       uint64_t *words,
                                       size_t len);

// Undoes cyclotome_ntt_forward, the division by n included, and takes the same words.
cyclotome_status cyclotome_ntt_inverse(const struct cyclotome_ntt *plan,
                                       uint64_t *words,
                                       size_t len);

// cyclotome_ntt_forward on `count` arrays of `len` words each, which must not overlap.
cyclotome_status cyclotome_ntt_forward_batch(const struct cyclotome_ntt *plan,
                                             uint64_t *const *arrays,
                                             size_t count,
                                             size_t len);

// cyclotome_ntt_inverse on `count` arrays of `len` words each, which must not overlap.
cyclotome_status cyclotome_ntt_inverse_batch(const struct cyclotome_ntt *plan,
                                             uint64_t *const *arrays,
                                             size_t count,
                                             size_t len);

// x + y. Like each operation below, it is the method of SEAL's Evaluator with that name, and makes a
// new handle. On a GPU it returns before the work is done.
cyclotome_status cyclotome_add(const struct cyclotome_evaluator *evaluator,
                               const struct cyclotome_ciphertext *x,
                               const struct cyclotome_ciphertext *y,
                               struct cyclotome_ciphertext **result);

// x - y.
cyclotome_status cyclotome_sub(const struct cyclotome_evaluator *evaluator,
                               const struct cyclotome_ciphertext *x,
                               const struct cyclotome_ciphertext *y,
                               struct cyclotome_ciphertext **result);

// -x.
cyclotome_status cyclotome_negate(const struct cyclotome_evaluator *evaluator,
                                  const struct cyclotome_ciphertext *x,
                                  struct cyclotome_ciphertext **result);

// x * y, neither relinearized nor rescaled.
cyclotome_status cyclotome_multiply(const struct cyclotome_evaluator *evaluator,
                                    const struct cyclotome_ciphertext *x,
                                    const struct cyclotome_ciphertext *y,
                                    struct cyclotome_ciphertext **result);

// x * x, neither relinearized nor rescaled.
cyclotome_status cyclotome_square(const struct cyclotome_evaluator *evaluator,
                                  const struct cyclotome_ciphertext *x,
                                  struct cyclotome_ciphertext **result);

// Takes three polynomials to two. It needs RelinKeys.
cyclotome_status cyclotome_relinearize(const struct cyclotome_evaluator *evaluator,
                                       const struct cyclotome_ciphertext *x,
                                       struct cyclotome_ciphertext **result);

// cyclotome_multiply and cyclotome_relinearize in one step, which is faster and has the same bits.
cyclotome_status cyclotome_multiply_relinearize(const struct cyclotome_evaluator *evaluator,
                                                const struct cyclotome_ciphertext *x,
                                                const struct cyclotome_ciphertext *y,
                                                struct cyclotome_ciphertext **result);

// x + plain.
cyclotome_status cyclotome_add_plain(const struct cyclotome_evaluator *evaluator,
                                     const struct cyclotome_ciphertext *x,
                                     const struct cyclotome_plaintext *plain,
                                     struct cyclotome_ciphertext **result);

// x - plain.
cyclotome_status cyclotome_sub_plain(const struct cyclotome_evaluator *evaluator,
                                     const struct cyclotome_ciphertext *x,
                                     const struct cyclotome_plaintext *plain,
                                     struct cyclotome_ciphertext **result);

// x * plain, not rescaled.
cyclotome_status cyclotome_multiply_plain(const struct cyclotome_evaluator *evaluator,
                                          const struct cyclotome_ciphertext *x,
                                          const struct cyclotome_plaintext *plain,
                                          struct cyclotome_ciphertext **result);

// x * X^exponent, where X^n is -1. It adds no noise. SEAL's Evaluator has no such method.
cyclotome_status cyclotome_multiply_monomial(const struct cyclotome_evaluator *evaluator,
                                             const struct cyclotome_ciphertext *x,
                                             int64_t exponent,
                                             struct cyclotome_ciphertext **result);

// Drops the last prime.
cyclotome_status cyclotome_mod_switch_to_next(const struct cyclotome_evaluator *evaluator,
                                              const struct cyclotome_ciphertext *x,
                                              struct cyclotome_ciphertext **result);

// X -> X^element, for an odd element below 2n. It needs GaloisKeys, as do the four below.
cyclotome_status cyclotome_apply_galois(const struct cyclotome_evaluator *evaluator,
                                        const struct cyclotome_ciphertext *x,
                                        uint32_t element,
                                        struct cyclotome_ciphertext **result);

// BFV and BGV: rotates both rows to the left, or to the right if `steps` is negative.
cyclotome_status cyclotome_rotate_rows(const struct cyclotome_evaluator *evaluator,
                                       const struct cyclotome_ciphertext *x,
                                       int64_t steps,
                                       struct cyclotome_ciphertext **result);

// BFV and BGV: swaps the two rows.
cyclotome_status cyclotome_rotate_columns(const struct cyclotome_evaluator *evaluator,
                                          const struct cyclotome_ciphertext *x,
                                          struct cyclotome_ciphertext **result);

// CKKS: rotates to the left, or to the right if `steps` is negative.
cyclotome_status cyclotome_rotate_vector(const struct cyclotome_evaluator *evaluator,
                                         const struct cyclotome_ciphertext *x,
                                         int64_t steps,
                                         struct cyclotome_ciphertext **result);

// CKKS: conjugates every slot.
cyclotome_status cyclotome_complex_conjugate(const struct cyclotome_evaluator *evaluator,
                                             const struct cyclotome_ciphertext *x,
                                             struct cyclotome_ciphertext **result);

// CKKS: divides by the last prime.
cyclotome_status cyclotome_rescale_to_next(const struct cyclotome_evaluator *evaluator,
                                           const struct cyclotome_ciphertext *x,
                                           struct cyclotome_ciphertext **result);

// CKKS: the same words under another scale, as after assigning to Ciphertext::scale().
cyclotome_status cyclotome_set_scale(const struct cyclotome_evaluator *evaluator,
                                     const struct cyclotome_ciphertext *x,
                                     double scale,
                                     struct cyclotome_ciphertext **result);

// Loads what PublicKey::save wrote, seeded or not. It refuses a key whose words do not look random,
// but cannot tell whether a key is that of the ciphertexts' secret.
cyclotome_status cyclotome_public_key_load(const struct cyclotome_context *context,
                                           const uint8_t *bytes,
                                           size_t len,
                                           struct cyclotome_public_key **result);

// Adds a fresh encryption of zero to each item of `x`, which has two polynomials. Without it,
// whoever sees a request and its reply can solve for the plaintexts that went into the reply, with
// no key. The holder of the secret key can still study the noise: flooding covers that too.
cyclotome_status cyclotome_rerandomize(const struct cyclotome_public_key *key,
                                       const struct cyclotome_ciphertext *x,
                                       struct cyclotome_ciphertext **result);

// BFV and BGV: cyclotome_rerandomize, with noise that takes up nearly all the budget. The noise is
// then within a statistical distance of 2^-`bits` of one that does not depend on the computation;
// 40 is usual. cyclotome_mod_switch_to_next may follow, and little else.
//
// `noise_budget` is your word that Decryptor::invariant_noise_budget would give at least so much
// for each item of `x`. It must be about `bits` + log2 n + 7 or more. If it is false, the flood may
// hide nothing.
cyclotome_status cyclotome_flood(const struct cyclotome_public_key *key,
                                 const struct cyclotome_ciphertext *x,
                                 uint32_t noise_budget,
                                 uint32_t bits,
                                 struct cyclotome_ciphertext **result);

// CKKS: cyclotome_rerandomize, with Gaussian noise of standard deviation `deviation` in the real and
// the imaginary part of each slot. It hides the error of the computation only if it is far above
// that; docs/security.md says how far.
//
// `precision` is your word that the error of every slot of `x` is below 2^-`precision`. A deviation
// that does not even reach that error is refused.
cyclotome_status cyclotome_flood_ckks(const struct cyclotome_public_key *key,
                                      const struct cyclotome_ciphertext *x,
                                      double precision,
                                      double deviation,
                                      struct cyclotome_ciphertext **result);

// The cause of this thread's latest failure, in UTF-8, or "" if there was none. It is valid until
// the thread's next failure, or its end.
const char *cyclotome_last_error(void);

// Copies words to the device, and checks each against its prime.
cyclotome_status cyclotome_ciphertext_from_words(const struct cyclotome_context *context,
                                                 const struct cyclotome_shape *shape,
                                                 const uint64_t *words,
                                                 size_t len,
                                                 struct cyclotome_ciphertext **result);

// Describes `x`, without waiting for it.
cyclotome_status cyclotome_ciphertext_shape(const struct cyclotome_ciphertext *x,
                                            struct cyclotome_shape *result);

// Waits for `x`, and copies its words, of which there must be exactly `len`. Unlike SEAL's
// Evaluator, it lets a transparent ciphertext pass.
//
// It does not re-randomise: see cyclotome_rerandomize.
cyclotome_status cyclotome_ciphertext_to_words(const struct cyclotome_ciphertext *x,
                                               uint64_t *words,
                                               size_t len);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CYCLOTOME_H */
