#pragma once

#include <map>

#include "model/launch_reader.h"

namespace gputap::replay {

// Texture and surface objects, which CUDA and HIP pass to kernels as plain numbers.
class TextureObjects {
 public:
  void add(const model::Call& call);
  // The parameters that hold one, as in "the texture or surface object in tex".
  std::vector<std::string> used_by(const model::Launch& launch) const;

 private:
  enum class Effect { none, creates, destroys };

  std::unordered_map<const apigen::Function*, Effect> effects_;
  std::map<model::Word, int> live_;  // A texture and a surface may have the same number.
};

}  // namespace gputap::replay
