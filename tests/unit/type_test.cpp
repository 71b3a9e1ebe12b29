#include "binary/type.h"

#include <gtest/gtest.h>

#include "support/error.h"
#include "support/json.h"

namespace gputap::binary {
namespace {

TEST(Type, SurvivesJson) {
  const Type mode{.kind = Type::Kind::enumeration, .size = 4, .enumerators = {{"fast", -1}}};
  const Type modes{.kind = Type::Kind::array, .size = 12, .count = 3, .element = {mode}};
  const Type settings{Type::Kind::structure, "Settings", 16, 0, {}, {{"modes", 4, modes}}};

  const Type read = nlohmann::json::parse(to_text(nlohmann::json(settings)));

  EXPECT_EQ(read.fields.at(0).offset, 4);
  EXPECT_EQ(read.fields.at(0).type.element.at(0).enumerators.at(0).value, -1);
  EXPECT_EQ(nlohmann::json(read), nlohmann::json(settings));
}

TEST(Type, RefusesEndlessNesting) {
  Type type;
  for (int i = 0; i < 200; ++i) type = Type{.kind = Type::Kind::array, .element = {type}};
  EXPECT_THROW(nlohmann::json(type).get<Type>(), Error);
}

}  // namespace
}  // namespace gputap::binary
