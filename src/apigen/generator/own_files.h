// Which of the files that a header includes belong to its API.
#pragma once

#include "apigen/generator/header.h"

namespace gputap::apigen {

// The named headers (true), and the parts of the same API that they include (false).
std::map<std::string, bool> own_files(const Header& header);

std::string file_of(CXCursor cursor, unsigned* line = nullptr);

}  // namespace gputap::apigen
