// Libraries with the symbols of OpenFHE and SEAL, and other meanings. With PROGRAM it calls them.
#include <cstdint>
#include <cstdio>
#include <string>

namespace intnat {
template <class Word>
struct NativeIntegerT {
  Word value;
};

template <class Integer>
struct NativeVectorT {
  Integer words[8], modulus;
  const Integer& GetModulus() const { return modulus; }
  size_t GetLength() const { return 4; }
  const Integer& operator[](size_t index) const { return words[STRIDE * index]; }
};

using Integer = NativeIntegerT<uint64_t>;
using Vector = NativeVectorT<Integer>;

template <class V>
struct NumberTheoreticTransformNat {
  void ForwardTransformToBitReverseInPlace(const V&, const V&, V*);
  void InverseTransformFromBitReverseInPlace(const V&, const V&, const Integer&, const Integer&,
                                             V*);
};
}  // namespace intnat

namespace seal::util {
template <class Pointer>
struct PtrIter {
  Pointer pointer;
};

struct NTTTables {
  uint64_t root = 2, inverse_root = 9, log_n = 2, n = 4, prime = 17, others[8] = {};
};

void ntt_negacyclic_harvey(PtrIter<uint64_t*>, const NTTTables&);
}  // namespace seal::util

using namespace intnat;

#ifdef PROGRAM
int main(int, char** argv) {
  const std::string call = argv[1];
  Vector powers = {{{1}, {4}, {2}, {8}}, {17}}, data = {{}, {17}};
  NumberTheoreticTransformNat<Vector> transform;
  if (call == "seal") seal::util::ntt_negacyclic_harvey({&data.words[0].value}, {});
  if (call == "forward") transform.ForwardTransformToBitReverseInPlace(powers, powers, &data);
  // 13 is 1/4, and 1 is not.
  for (uint64_t scale : {13, 13, 1}) {
    try {
      transform.InverseTransformFromBitReverseInPlace(powers, powers, {scale}, {0}, &data);
    } catch (const char* message) {
      std::puts(data.words[0].value + data.words[1].value == 0 ? message : "changed");
    }
  }
}
#else
template <class V>
void NumberTheoreticTransformNat<V>::ForwardTransformToBitReverseInPlace(const V&, const V&, V*) {}

template <class V>
void NumberTheoreticTransformNat<V>::InverseTransformFromBitReverseInPlace(const V&, const V&,
                                                                           const Integer&,
                                                                           const Integer&, V*) {
  throw "caught";
}

template struct intnat::NumberTheoreticTransformNat<Vector>;
#ifndef HIDES_ACCESSORS
template struct intnat::NativeVectorT<Integer>;
#endif

void seal::util::ntt_negacyclic_harvey(PtrIter<uint64_t*>, const NTTTables&) {}
#endif
