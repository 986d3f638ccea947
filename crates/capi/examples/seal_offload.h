// What a SEAL 4.1 program adds to offload its work. Copy it, and change it as you like.
#pragma once

#include <seal/seal.h>

#include <memory>
#include <stdexcept>
#include <vector>

#include "cyclotome.h"

namespace offload {

inline void check(cyclotome_status status) {
  if (status != CYCLOTOME_OK) throw std::runtime_error(cyclotome_last_error());
}

struct Free {
  void operator()(const void* handle) const { cyclotome_free(handle); }
};

template <class T>
using Handle = std::unique_ptr<T, Free>;

// Calls a function whose last parameter takes a new handle.
template <class T, class Function, class... Arguments>
Handle<T> make(Function function, Arguments... arguments) {
  T* handle;
  check(function(arguments..., &handle));
  return Handle<T>(handle);
}

template <class Object>
std::vector<uint8_t> bytes(const Object& object) {
  const auto mode = seal::compr_mode_type::none;
  std::vector<uint8_t> saved(object.save_size(mode));
  saved.resize(object.save(reinterpret_cast<seal::seal_byte*>(saved.data()), saved.size(), mode));
  return saved;
}

inline Handle<cyclotome_ntt> plan(const cyclotome_device* device,
                                  const seal::util::NTTTables& tables) {
  return make<cyclotome_ntt>(cyclotome_ntt_create, device, tables.coeff_count(),
                             tables.modulus().value(), tables.get_root());
}

// An evaluator, and the way to it and back.
class Remote {
 public:
  Remote(const cyclotome_device* device, const seal::SEALContext& context,
         const seal::RelinKeys& relin_keys, const seal::GaloisKeys& galois_keys)
      : host_(context) {
    auto params = bytes(context.key_context_data()->parms());
    auto relin = bytes(relin_keys), galois = bytes(galois_keys);
    context_ =
        make<cyclotome_context>(cyclotome_context_load, device, params.data(), params.size(), 0);
    evaluator_ = make<cyclotome_evaluator>(cyclotome_evaluator_create, context_.get(), relin.data(),
                                           relin.size(), galois.data(), galois.size());
  }

  Handle<cyclotome_ciphertext> upload(const seal::Ciphertext& x) const {
    cyclotome_shape shape = {1,
                             x.size(),
                             x.coeff_modulus_size(),
                             x.poly_modulus_degree(),
                             x.scale(),
                             x.correction_factor(),
                             x.is_ntt_form()};
    return make<cyclotome_ciphertext>(cyclotome_ciphertext_from_words, context_.get(), &shape,
                                      x.data(), x.dyn_array().size());
  }

  template <class Operation, class... Operands>
  Handle<cyclotome_ciphertext> run(Operation operation, Operands... operands) const {
    return make<cyclotome_ciphertext>(operation, evaluator_.get(), operands...);
  }

  void download(const cyclotome_ciphertext* x, seal::Ciphertext& destination) const {
    cyclotome_shape shape;
    check(cyclotome_ciphertext_shape(x, &shape));
    auto level = host_.first_context_data();
    while (level->parms().coeff_modulus().size() > shape.coeff_modulus_size) {
      level = level->next_context_data();
    }
    destination.resize(host_, level->parms_id(), shape.size);
    destination.scale() = shape.scale;
    destination.correction_factor() = shape.correction_factor;
    destination.is_ntt_form() = shape.is_ntt_form;
    check(cyclotome_ciphertext_to_words(x, destination.data(), destination.dyn_array().size()));
    if (destination.is_transparent()) throw std::logic_error("the result is transparent");
  }

 private:
  seal::SEALContext host_;
  Handle<cyclotome_context> context_;
  Handle<cyclotome_evaluator> evaluator_;
};

}  // namespace offload
