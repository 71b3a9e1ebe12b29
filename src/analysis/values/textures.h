#pragma once

#include <map>
#include <unordered_map>

#include "model/call.h"

namespace gputap::analysis {

// Texture and surface objects, which are passed to kernels as plain numbers.
class TextureObjects {
 public:
  enum class Kinds { all, surfaces };  // Kernels can write only to surfaces.
  explicit TextureObjects(Kinds kinds = Kinds::all) : kinds_(kinds) {}

  void add(const model::Call& call);
  // The parameters that hold one, as in "the texture or surface object in tex".
  std::vector<std::string> used_by(const model::Kernel& kernel,
                                   const std::function<std::string_view(size_t)>& argument) const;

 private:
  enum class Effect { none, creates, destroys };

  Kinds kinds_;
  std::unordered_map<const apigen::Function*, Effect> effects_;
  std::map<model::Word, int> live_;  // A texture and a surface may have the same number.
};

}  // namespace gputap::analysis
