#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

namespace belay {

// For the failures that a caller tells apart, and that no system call reported.
enum class ErrorKind {
  Other,
  Unavailable,  // This machine cannot do it.
  Refused,      // A rule forbids it.
  TooLarge,     // It is past a stated limit.
  Unsupported,  // It is well formed, but not something that belay does.
};

struct Error {
  std::string message;  // What happened, to which path, and what to try. Raw text: whoever prints it escapes it.
  int code = 0;         // The errno behind it, if there is one.
  ErrorKind kind = ErrorKind::Other;
};

template <typename T>
class [[nodiscard]] Result : public tl::expected<T, Error> {
 public:
  using tl::expected<T, Error>::expected;
};

using Status = Result<void>;
using Failure = tl::unexpected<Error>;

[[gnu::cold]] Failure fail(std::string message, ErrorKind kind = ErrorKind::Other);
// Cold, so that the compiler moves the paths of failure out from between the code that runs.
[[gnu::cold]] Failure fail(Error error);

// "cannot <action> <path>: <errno's text>".
[[gnu::cold]] Failure fail_errno(std::string_view action, std::string_view path = {}, int code = errno);

std::string errno_text(int code);

}  // namespace belay

// Returns the error of a Status or Result from the calling function.
#define BELAY_TRY(expression)                                                     \
  do {                                                                            \
    if (auto&& tried = (expression); !tried) return ::belay::fail(tried.error()); \
  } while (false)

// Declares `name` with a Result's value, or returns its error from the calling function.
#define BELAY_LET(name, expression)                                           \
  auto name##_result = (expression);                                          \
  if (!name##_result) return ::belay::fail(std::move(name##_result.error())); \
  auto& name = *name##_result  // NOLINT(bugprone-macro-parentheses): declares a name
