#pragma once

#include "apigen/description.h"
#include "apigen/generator/header.h"

namespace gputap::apigen {

// Turns a header's types into a description's, with the overlay's handles and named constants.
class TypeTable {
 public:
  TypeTable(const Header& header, const Overlay& overlay, Description& description);

  // `constants` names a group to show the values by, in place of the type's own.
  int add(CXType type, const std::string& constants = "", bool is_parameter = false);
  // A typedef's name, "NAME as GROUP", or "char[]" for text.
  int add(const std::string& spelling);
  int add_status(CXType type);

  bool is_handle(CXType type) const;
  // The run of Header::named_handles() that a value of this type must be looked up in.
  std::pair<size_t, size_t> variables_for(CXType type) const;

 private:
  void refine(CXType written, binary::Type& type) const;
  void name_values(binary::Type& type, const std::string& group) const;
  int intern(const binary::Type& type);

  const Header& header_;
  const Overlay& overlay_;
  Description& description_;
  std::map<std::string, std::vector<binary::Enumerator>> groups_;
  std::map<std::string, int> indices_;
};

// Arrays and functions, which as parameters are pointers.
bool decays(CXType type);

// The typedef's name if the type is written as one, and otherwise empty.
std::string typedef_name(CXType type);

}  // namespace gputap::apigen
