// transforms DEVICE FOLDER N PRIME...: transforms from 2^10 to 2^18 agree with the definition, and
// with the secret key that SEAL stored in NTT form under those primes.
#include "support.h"

static uint64_t times(uint64_t a, uint64_t b, uint64_t prime) {
  return (uint64_t)(__extension__(unsigned __int128) a * b % prime);
}

static uint64_t power(uint64_t base, uint64_t exponent, uint64_t prime) {
  uint64_t product = 1;
  for (; exponent; exponent >>= 1, base = times(base, base, prime)) {
    if (exponent & 1) product = times(product, base, prime);
  }
  return product;
}

static uint64_t any_root(size_t n, uint64_t prime) {
  for (uint64_t base = 2;; base++) {
    uint64_t root = power(base, (prime - 1) / (2 * n), prime);
    if (power(root, n, prime) == prime - 1) return root;
  }
}

static uint64_t seals_root(size_t n, uint64_t prime) {
  uint64_t root = any_root(n, prime), step = times(root, root, prime), least = root;
  for (size_t i = 0; i < n; i++, root = times(root, step, prime)) {
    if (root < least) least = root;
  }
  return least;
}

static uint64_t draw(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 32;
}

// Value j is the polynomial at root^(2 rev(j) + 1).
static uint64_t value(const uint64_t* coefficients, size_t n, size_t j, uint64_t prime,
                      uint64_t root) {
  size_t reversed = 0;
  for (size_t bit = 1; bit < n; bit *= 2) reversed = 2 * reversed + ((j & bit) != 0);
  uint64_t point = power(root, 2 * reversed + 1, prime), sum = 0;
  for (size_t i = n; i--;) sum = (times(sum, point, prime) + coefficients[i]) % prime;
  return sum;
}

static void add_multiples(uint64_t* words, size_t len, uint64_t prime) {
  for (size_t i = 0; i < len; i++) words[i] += draw() % 4 * prime;
}

static void check_size(const cyclotome_device* device, size_t n, uint64_t prime) {
  uint64_t root = any_root(n, prime);
  cyclotome_ntt* plan;
  OK(cyclotome_ntt_create(device, n, prime, root, &plan));
  size_t len = 2 * n, bytes = 8 * len;
  uint64_t *original = malloc(bytes), *values = malloc(bytes), *words = malloc(bytes);
  for (size_t i = 0; i < len; i++) original[i] = i % 7 ? draw() % prime : prime - 1;

  OK(cyclotome_ntt_forward(plan, memcpy(values, original, bytes), len));
  size_t places[] = {0, 1, n - 1, n + draw() % n, n + draw() % n};
  for (size_t i = 0; i < COUNT(places); i++) {
    size_t j = places[i] % n;
    CHECK(values[places[i]] == value(original + places[i] - j, n, j, prime, root));
  }
  OK(cyclotome_ntt_inverse(plan, memcpy(words, values, bytes), len));
  CHECK(!memcmp(words, original, bytes));

  // Lazy words, in one of two arrays and then in all.
  uint64_t* arrays[] = {words + n, words};
  add_multiples(words, n, prime);
  OK(cyclotome_ntt_forward_batch(plan, arrays, 2, n));
  CHECK(!memcmp(words, values, bytes));
  OK(cyclotome_ntt_inverse_batch(plan, arrays, 2, n));
  CHECK(!memcmp(words, original, bytes));
  add_multiples(words, len, prime);
  OK(cyclotome_ntt_forward(plan, words, len));
  CHECK(!memcmp(words, values, bytes));

  free(original), free(values), free(words);
  OK(cyclotome_free(plan));
}

// Only SEAL's own transform takes its key back to one polynomial of -1, 0 and 1 under every prime.
static void check_secret_key(const cyclotome_device* device, const char* folder, size_t n,
                             char** primes, size_t count) {
  file stored = read_file(folder, "secret_key.seal", ".none");
  uint64_t *values = last_words(stored, count * n), *words = last_words(stored, count * n);
  for (size_t row = 0; row < count; row++) {
    uint64_t prime = strtoull(primes[row], NULL, 10), *secret = words + row * n;
    cyclotome_ntt* plan;
    OK(cyclotome_ntt_create(device, n, prime, seals_root(n, prime), &plan));
    OK(cyclotome_ntt_inverse(plan, secret, n));
    for (size_t i = 0; i < n; i++) CHECK(secret[i] == (words[i] < 2 ? words[i] : prime - 1));
    uint64_t* again = memcpy(malloc(8 * n), secret, 8 * n);
    OK(cyclotome_ntt_forward(plan, again, n));
    CHECK(!memcmp(again, values + row * n, 8 * n));
    free(again);
    OK(cyclotome_free(plan));
  }
  free(values), free(words), free(stored.data);
}

int main(int argc, char** argv) {
  cyclotome_device* device;
  CHECK(argc > 4);
  OK(cyclotome_device_open(argv[1], &device));
  check_secret_key(device, argv[2], strtoul(argv[3], NULL, 10), argv + 4, (size_t)argc - 4);
  // Of 30, 50, 60 and 62 bits.
  uint64_t primes[] = {1056440321, 1125899902124033, 1152921504577486849, 4611686018425815041};
  for (size_t n = 1 << 10; n <= 1 << 18; n *= 2) {
    for (size_t i = 0; i < COUNT(primes); i++) check_size(device, n, primes[i]);
  }
  OK(cyclotome_free(device));
}
