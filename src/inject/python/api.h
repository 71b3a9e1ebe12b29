// Only C functions of the stable API are called, on plain dicts. So no Python code runs, and
// torch.compile sees nothing.
#pragma once

#include <string_view>

#include "inject/python/interpreter.h"

namespace gputap::inject::python {

enum class Gil { take, if_held };

inline bool can_call_api(Gil gil) { return is_running() && (gil == Gil::take || holds_gil()); }

// Objects are passed as words.
template <typename Result = Word, typename... Arguments>
struct ApiFunction {
  const char* name;
  void* address = nullptr;

  Result operator()(Arguments... arguments) {
    if (address == nullptr) address = symbol(name);
    return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
  }
};

struct MethodDefinition {
  const char* name;
  Word (*function)(Word self, Word argument);
  int flags;
  const char* documentation;
};

struct Api {
  ApiFunction<int> take_gil{"PyGILState_Ensure"};
  ApiFunction<void, int> release_gil{"PyGILState_Release"};
  ApiFunction<void, Word*, Word*, Word*> fetch_error{"PyErr_Fetch"};
  ApiFunction<void, Word, Word, Word> restore_error{"PyErr_Restore"};
  ApiFunction<int> disable_collector{"PyGC_Disable"};
  ApiFunction<int> enable_collector{"PyGC_Enable"};
  ApiFunction<void, Word> retain{"Py_IncRef"};
  ApiFunction<void, Word> release{"Py_DecRef"};
  ApiFunction<unsigned long, Word> type_flags{"PyType_GetFlags"};
  ApiFunction<Word, Word, void*> dict_of{"PyObject_GenericGetDict"};
  ApiFunction<> new_dict{"PyDict_New"};
  ApiFunction<Word, Word, const char*> item_named{"PyDict_GetItemString"};
  ApiFunction<Word, Word, Word> item{"PyDict_GetItem"};
  ApiFunction<int, Word, Word, Word> set_item{"PyDict_SetItem"};
  ApiFunction<int, Word, Word> delete_item{"PyDict_DelItem"};
  ApiFunction<int, Word, ssize_t*, Word*, Word*> next_item{"PyDict_Next"};
  ApiFunction<Word, Word> number_from{"PyLong_FromVoidPtr"};
  ApiFunction<Word, Word> number_in{"PyLong_AsVoidPtr"};
  ApiFunction<Word, const MethodDefinition*, Word, Word> new_function{"PyCFunction_NewEx"};
  ApiFunction<Word, Word, Word> new_weak_reference{"PyWeakref_NewRef"};
  ApiFunction<> imported{"PyImport_GetModuleDict"};
};
inline constinit Api api{};

// The GIL, with the program's pending exception set aside. The collector is off where it can be, as
// it would run finalizers in the middle of the program's call.
class InterpreterTurn {
 public:
  InterpreterTurn() : gil_(api.take_gil()) {
    api.fetch_error(&type_, &value_, &traceback_);
    was_collecting_ = layout.minor >= 10 && api.disable_collector() != 0;
  }
  InterpreterTurn(const InterpreterTurn&) = delete;
  ~InterpreterTurn() {
    if (was_collecting_) api.enable_collector();
    api.restore_error(type_, value_, traceback_);
    api.release_gil(gil_);
  }

 private:
  int gil_;
  Word type_ = 0, value_ = 0, traceback_ = 0;
  bool was_collecting_;
};

inline Word type_of(Word object) { return OwnMemory::at<Word>(object + wire::python_type_offset); }

inline Word tuple_item(Word tuple, Word index) {
  return OwnMemory::at<Word>(tuple + (layout.minor >= 14 ? 32 : 24) + index * sizeof(Word));
}

inline std::string_view type_name(Word type) {
  return OwnMemory::at<const char*>(type + type_name_offset);
}

}  // namespace gputap::inject::python
