#pragma once

#include "present/section.h"

namespace gputap::present {

struct Feature {
  std::string name;
  bool works = false;
  std::string detail;  // If it does not work, with the remedy.
};

inline Section feature_table(const std::vector<Feature>& features) {
  return section("Feature", "", features, [](const Feature& feature) {
    return Row{text_cell("Feature", "name", feature.name),
               Cell{"Works", "works", feature.works, feature.works ? "yes" : "no"},
               text_cell("Detail", "detail", feature.detail)};
  });
}

}  // namespace gputap::present
