// seal_offload DEVICE [--once]: times SEAL and the offloaded calls, from host memory to host
// memory, as CSV. It fails if any result differs from SEAL's. --once repeats no call.
#include "seal_offload.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>

using offload::check;

static int warm_ups = 10, repeats = 101;

// In microseconds.
template <class Call>
static double median(Call call) {
  std::vector<double> times;
  for (int repeat = -warm_ups; repeat < repeats; repeat++) {
    auto start = std::chrono::steady_clock::now();
    call();
    std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    if (repeat >= 0) times.push_back(taken.count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

static void report(const std::string& name, bool agrees, double seals, double ours) {
  if (!agrees) throw std::runtime_error(name + " differs from SEAL");
  std::printf("%s/seal,%.2f\n%s/offloaded,%.2f\n", name.c_str(), seals, name.c_str(), ours);
}

// SEAL's list of primes ends at n = 2^17, and its transform does not.
static seal::Modulus prime_for(size_t n) {
  for (uint64_t value = (uint64_t{1} << 60) + 1 - 2 * n;; value -= 2 * n) {
    if (seal::Modulus(value).is_prime()) return value;
  }
}

// Both sides transform their own copy over and over, so the copies must end equal.
static void time_transforms(const cyclotome_device* device, int bits) {
  const size_t n = size_t{1} << bits;
  const seal::util::NTTTables tables(bits, prime_for(n));
  const auto plan = offload::plan(device, tables);
  std::vector<uint64_t> seals(n);
  std::mt19937_64 random(1);
  for (auto& word : seals) word = random() % tables.modulus().value();
  auto ours = seals;
  std::vector<std::vector<uint64_t>> batch(16, seals);
  std::vector<uint64_t*> arrays;
  for (auto& words : batch) arrays.push_back(words.data());
  const auto size = "/2^" + std::to_string(bits);

  double theirs = median([&] { seal::util::ntt_negacyclic_harvey(seals.data(), tables); });
  double time = median([&] { check(cyclotome_ntt_forward(plan.get(), ours.data(), n)); });
  report("forward" + size, ours == seals, theirs, time);
  time = median([&] { check(cyclotome_ntt_forward_batch(plan.get(), arrays.data(), 16, n)); });
  report("forward_batch" + size, batch == decltype(batch)(16, seals), theirs, time / 16);
  theirs = median([&] { seal::util::inverse_ntt_negacyclic_harvey(seals.data(), tables); });
  time = median([&] { check(cyclotome_ntt_inverse(plan.get(), ours.data(), n)); });
  report("inverse" + size, ours == seals, theirs, time);
}

static bool are_equal(const seal::Ciphertext& x, const seal::Ciphertext& y) {
  return offload::bytes(x) == offload::bytes(y);
}

static void time_evaluation(const cyclotome_device* device, const std::string& name,
                            seal::scheme_type scheme, size_t n) {
  seal::EncryptionParameters params(scheme);
  params.set_poly_modulus_degree(n);
  params.set_coeff_modulus(seal::CoeffModulus::BFVDefault(n));
  const bool is_ckks = scheme == seal::scheme_type::ckks;
  if (!is_ckks) params.set_plain_modulus(seal::PlainModulus::Batching(n, 20));
  const seal::SEALContext context(params);
  seal::KeyGenerator generator(context);
  seal::RelinKeys relin_keys;
  seal::GaloisKeys galois_keys;
  generator.create_relin_keys(relin_keys);
  generator.create_galois_keys(std::vector<int>{1}, galois_keys);

  seal::Plaintext plain("1x^1 + 2");
  if (is_ckks) seal::CKKSEncoder(context).encode(1.5, 0x1p30, plain = {});
  seal::Ciphertext x, y, seals, ours;
  const seal::Encryptor encryptor(context, generator.secret_key());
  encryptor.encrypt_symmetric(plain, x);
  encryptor.encrypt_symmetric(plain, y);
  const seal::Evaluator evaluator(context);
  const offload::Remote remote(device, context, relin_keys, galois_keys);

  auto compare = [&](const char* operation, auto in_seal, auto offloaded) {
    double theirs = median(in_seal);
    double time = median([&] { remote.download(offloaded().get(), ours); });
    report(operation + ("/" + name + "/" + std::to_string(n)), are_equal(ours, seals), theirs,
           time);
  };
  auto on_both = [&](auto operation) {
    return [&, operation] {
      return remote.run(operation, remote.upload(x).get(), remote.upload(y).get());
    };
  };
  compare("add", [&] { evaluator.add(x, y, seals); }, on_both(cyclotome_add));
  auto multiply = [&] {
    evaluator.multiply(x, y, seals);
    evaluator.relinearize_inplace(seals, relin_keys);
  };
  compare("multiply_relinearize", multiply, on_both(cyclotome_multiply_relinearize));
  compare(
      "rotate", [&] { evaluator.apply_galois(x, 3, galois_keys, seals); },
      [&] { return remote.run(cyclotome_apply_galois, remote.upload(x).get(), 3); });
}

int main(int argc, char** argv) try {
  auto device = offload::make<cyclotome_device>(cyclotome_device_open, argc > 1 ? argv[1] : "auto");
  if (argc > 2 && std::string(argv[2]) == "--once") warm_ups = 0, repeats = 1;
  std::printf("case,microseconds\n");
  for (int bits = 10; bits <= 18; bits++) time_transforms(device.get(), bits);
  for (size_t n : {4096, 8192, 16384})
    time_evaluation(device.get(), "bfv", seal::scheme_type::bfv, n);
  time_evaluation(device.get(), "bgv", seal::scheme_type::bgv, 8192);
  time_evaluation(device.get(), "ckks", seal::scheme_type::ckks, 8192);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
