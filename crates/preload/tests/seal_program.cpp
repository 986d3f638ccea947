// seal_program SCENARIO: a SEAL program that knows nothing of Cyclotome. What it prints depends
// only on SEAL's words.
#include <fcntl.h>
#include <seal/seal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <thread>

using namespace seal;
using Words = std::vector<uint64_t>;

static void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

template <class Object>
static void print(const Object& object) {
  std::ostringstream bytes;
  object.save(bytes, compr_mode_type::none);
  std::cout << std::hash<std::string>()(bytes.str()) << '\n';
}

// Keys, both encryptions, products, a rotation, a change of level, and decryption.
static void circuit(scheme_type scheme, size_t n, const std::vector<int>& bits) {
  const bool is_ckks = scheme == scheme_type::ckks;
  EncryptionParameters params(scheme);
  params.set_poly_modulus_degree(n);
  params.set_coeff_modulus(CoeffModulus::Create(n, bits));
  if (!is_ckks) params.set_plain_modulus(65537);
  params.set_random_generator(std::make_shared<Blake2xbPRNGFactory>(prng_seed_type{1}));
  const SEALContext context(params, true, sec_level_type::none);
  KeyGenerator generator(context);
  PublicKey public_key;
  RelinKeys relin_keys;
  GaloisKeys galois_keys;
  generator.create_public_key(public_key);
  generator.create_relin_keys(relin_keys);
  generator.create_galois_keys(std::vector<uint32_t>{3}, galois_keys);

  Plaintext plain;
  if (is_ckks) CKKSEncoder(context).encode(std::vector<double>{1, 3}, 0x1p40, plain);
  if (!is_ckks) BatchEncoder(context).encode(Words{1, 3}, plain);
  const Encryptor encryptor(context, public_key, generator.secret_key());
  const Evaluator evaluator(context);
  Ciphertext x, y;
  encryptor.encrypt(plain, x);
  encryptor.encrypt_symmetric(plain, y);
  evaluator.multiply_inplace(x, y);
  print(x);
  evaluator.relinearize_inplace(x, relin_keys);
  evaluator.multiply_plain_inplace(x, plain);
  evaluator.apply_galois_inplace(x, 3, galois_keys);
  is_ckks ? evaluator.rescale_to_next_inplace(x) : evaluator.mod_switch_to_next_inplace(x);
  print(public_key), print(relin_keys), print(galois_keys), print(y), print(x);

  Decryptor(context, generator.secret_key()).decrypt(x, plain);
  print(plain);
  std::vector<double> reals;
  Words integers;
  is_ckks ? CKKSEncoder(context).decode(plain, reals)
          : BatchEncoder(context).decode(plain, integers);
  require(is_ckks ? std::abs(reals[0] - 27) < 1e-3 : integers[0] == 27, "3 cubed is 27");
}

static void circuits() {
  for (auto scheme : {scheme_type::bfv, scheme_type::bgv, scheme_type::ckks}) {
    circuit(scheme, 4096, {60, 40, 40, 40, 60});
    circuit(scheme, 16384, {60, 49, 30, 50, 45});
  }
}

static util::NTTTables tables_of(int log_n, int bits) {
  return {log_n, CoeffModulus::Create(size_t{1} << 17, {bits})[0]};
}

// Half of the words are the largest.
static Words words_below(uint64_t bound, size_t n) {
  std::mt19937_64 random(n);
  Words words(n);
  for (auto& word : words) word = random() % 2 ? bound - 1 : random() % bound;
  return words;
}

// One call, whose words must stay below `most` times the prime. It prints their residues.
static void show(void (*routine)(util::CoeffIter, const util::NTTTables&),
                 const util::NTTTables& tables, uint64_t takes, uint64_t most) {
  const uint64_t prime = tables.modulus().value();
  uint64_t hash = 0;
  auto words = words_below(takes * prime, tables.coeff_count());
  routine(words.data(), tables);
  for (uint64_t word : words) {
    require(word < most * prime, "a result is in range");
    hash = 31 * hash + word % prime;
  }
  std::cout << hash << '\n';
}

// 2 calls in each direction, at 8 sizes under 3 primes.
static void extremes() {
  for (int bits : {30, 50, 60}) {
    for (int log_n = 10; log_n <= 17; log_n++) {
      const auto tables = tables_of(log_n, bits);
      show(util::ntt_negacyclic_harvey, tables, 4, 1);
      show(util::ntt_negacyclic_harvey_lazy, tables, 4, 4);
      show(util::inverse_ntt_negacyclic_harvey, tables, 2, 1);
      show(util::inverse_ntt_negacyclic_harvey_lazy, tables, 2, 2);
    }
  }
}

static void out_of_range() {
  show(util::ntt_negacyclic_harvey, tables_of(12, 40), 5, 1 << 20);
  show(util::inverse_ntt_negacyclic_harvey, tables_of(12, 40), 3, 1 << 20);
}

static void rounding() {
  const auto tables = tables_of(12, 49);
  for (int mode : {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    show(util::ntt_negacyclic_harvey, tables, 1, 1);
  }
}

static void round_trip(const util::NTTTables& tables) {
  const auto original = words_below(tables.modulus().value(), tables.coeff_count());
  auto words = original;
  util::ntt_negacyclic_harvey(words.data(), tables);
  require(words != original, "a transform changes words");
  util::inverse_ntt_negacyclic_harvey(words.data(), tables);
  require(words == original, "the inverse undoes it");
}

// 8 threads race for the device and for each of 4 plans, in 800 round trips.
static void threads() {
  const util::NTTTables tables[] = {tables_of(12, 40), tables_of(12, 60), tables_of(13, 40),
                                    tables_of(13, 60)};
  std::vector<std::thread> all;
  for (int number = 0; number < 8; number++) {
    all.emplace_back([&] {
      for (int trip = 0; trip < 100; trip++) round_trip(tables[trip % 4]);
    });
  }
  for (auto& thread : all) thread.join();
}

// It forks 20 times, and then exits, all while other threads transform.
static void forks() {
  static const auto& tables = *new util::NTTTables(tables_of(12, 60));
  static std::atomic<int> trips;
  for (int number = 0; number < 3; number++) {
    std::thread([] {
      for (;; trips++) round_trip(tables);
    }).detach();
  }
  while (trips == 0) std::this_thread::yield();
  for (int number = 0; number < 20; number++) {
    if (fork() == 0) {
      alarm(60);
      round_trip(tables);
      std::exit(0);
    }
    int status;
    require(wait(&status) > 0 && status == 0, "a child succeeds");
  }
}

// The pairs of successive numbers from `first` on in all writable memory but the stack and devices.
static size_t pairs_in_memory(uint64_t first, size_t n) {
  std::ifstream maps("/proc/self/maps");
  const int memory = open("/proc/self/mem", O_RDONLY);
  size_t pairs = 0;
  for (std::string line; std::getline(maps, line);) {
    const auto has = [&](const char* text) { return line.find(text) != line.npos; };
    if (!has(" rw-") || has("[stack]") || has("/dev/nvidia")) continue;
    uint64_t page[512], at, end;
    std::sscanf(line.c_str(), "%lx-%lx", &at, &end);
    for (; at < end && pread(memory, page, sizeof page, at) == sizeof page; at += sizeof page) {
      for (int i = 0; i < 511; i++) pairs += page[i] - first < n && page[i + 1] == page[i] + 1;
    }
  }
  return pairs;
}

static void leftovers() {
  const auto tables = tables_of(15, 60);
  const uint64_t first = 0x5ec2e75ec2e700;
  Words secret(tables.coeff_count());
  std::iota(secret.begin(), secret.end(), first);
  util::ntt_negacyclic_harvey(secret.data(), tables);
  util::inverse_ntt_negacyclic_harvey(secret.data(), tables);
  require(pairs_in_memory(first, secret.size()) > secret.size() / 2, "the search finds the secret");
  explicit_bzero(secret.data(), 8 * secret.size());
  require(pairs_in_memory(first, secret.size()) == 0, "no copy is left");
}

int main(int, char** argv) {
  const std::map<std::string, void (*)()> scenarios = {
      {"circuits", circuits},  {"extremes", extremes}, {"out_of_range", out_of_range},
      {"rounding", rounding},  {"threads", threads},   {"forks", forks},
      {"leftovers", leftovers}};
  scenarios.at(argv[1])();
}
