//===- ParserHazards.cpp - Input on which MLIR's readers crash ------------===//

#include "Recovery.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Diagnostics.h"
#include "tile/Compiler/Source.h"
#include "tile/IR/Nesting.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::tile;

/// Takes the next token from `text`, or nothing at its end. A comment is
/// skipped, and a line's end is a token. MLIR's own lexer is private.
static StringRef takeToken(StringRef &text) {
  text = text.ltrim(" \t\r");
  if (text.starts_with("//"))
    text = text.drop_until([](char c) { return c == '\n' || c == '\r'; });
  if (text.empty())
    return text;
  bool hasSigil = StringRef("#!%^").contains(text[0]);
  auto isInWord = [&](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.' ||
           (hasSigil && c == '-');
  };
  size_t length = 1;
  if (text[0] == '"') {
    while (length < text.size() && text[length] != '"')
      length += text[length] == '\\' ? 2 : 1;
    ++length;
  } else if (hasSigil || isInWord(text[0])) {
    length += text.drop_front().take_while(isInWord).size();
  } else if (text.starts_with("->") || text.starts_with("<=")) {
    length = 2;
  }
  StringRef token = text.take_front(length);
  text = text.substr(length);
  return token;
}

namespace {
/// Follows how deeply the parser would recurse, and how deep the types and
/// attributes are that aliases build.
class TextScanner {
public:
  /// What is wrong at `token`, or nothing.
  std::string read(StringRef token);

private:
  struct Bracket {
    char opener;
    unsigned depthOutside;
    unsigned depthInside;
  };

  unsigned trackDepth(StringRef token);
  void trackAlias(StringRef token, unsigned reached);
  bool isIndex(StringRef token) const {
    return token == "index" || indexAliases.contains(token);
  }

  SmallVector<Bracket> open;
  unsigned depth = 0;
  StringRef previous, beforePrevious;
  /// The alias that is being defined, and its depth so far.
  StringRef alias;
  unsigned aliasDepth = 0;
  llvm::StringMap<unsigned> aliasDepths;
  llvm::StringSet<> indexAliases;
};
} // namespace

static bool isAlias(StringRef token) {
  return token.starts_with("#") || token.starts_with("!");
}

/// The depth that `token` reaches.
unsigned TextScanner::trackDepth(StringRef token) {
  char first = token[0];
  char innermost = open.empty() ? '\0' : open.back().opener;
  if (isAlias(token))
    return std::max(depth, 1U) + aliasDepths.lookup(token);
  if (token == "(" || token == "[" || token == "{" || token == "<") {
    // The generic form opens a region with `({`, which is one level.
    bool isNewLevel = first != '{' || previous != "(";
    open.push_back({first, depth, depth + isNewLevel});
    depth += isNewLevel;
  } else if (!open.empty() &&
             (first == '>' ? innermost == '<'
                           : StringRef(")]}").contains(first))) {
    depth = open.pop_back_val().depthOutside;
  } else if (innermost == '(' || innermost == '[') {
    // The parser recurses for each operator of an affine expression.
    if (llvm::is_contained<std::initializer_list<StringRef>>(
            {"+", "-", "*", "floordiv", "ceildiv", "mod"}, token))
      ++depth;
    else if (first == ',')
      depth = open.back().depthInside;
  }
  return depth;
}

void TextScanner::trackAlias(StringRef token, unsigned reached) {
  if (previous == "=" && beforePrevious == alias && isIndex(token))
    indexAliases.insert(alias);
  bool starts = open.empty() && token == "=" && isAlias(previous);
  bool ends = open.empty() && token == "\n" && previous != "=";
  aliasDepth = std::max(aliasDepth, reached);
  if (!starts && !ends)
    return;
  if (!alias.empty())
    aliasDepths[alias] = aliasDepth;
  alias = starts ? previous : "";
  aliasDepth = 0;
}

std::string TextScanner::read(StringRef token) {
  if (beforePrevious == "array" && previous == "<" && isIndex(token))
    return "an array attribute cannot hold index; use i32 or i64";
  unsigned reached = trackDepth(token);
  if (reached > kMaxNesting)
    return "this is nested too deeply; the limit is " +
           std::to_string(kMaxNesting) + " levels";
  trackAlias(token, reached);
  if (token != "\n")
    beforePrevious = std::exchange(previous, token);
  return {};
}

static LogicalResult screenText(const llvm::MemoryBuffer &file,
                                MLIRContext &context) {
  TextScanner scanner;
  StringRef rest = file.getBuffer();
  for (StringRef token; !(token = takeToken(rest)).empty();) {
    std::string fault = scanner.read(token);
    if (fault.empty())
      continue;
    StringRef before =
        file.getBuffer().take_front(token.begin() - file.getBufferStart());
    return emitError(FileLineColLoc::get(&context, file.getBufferIdentifier(),
                                         before.count('\n') + 1,
                                         before.size() - before.rfind('\n')),
                     fault);
  }
  return success();
}

/// Reads `file` into `scratch`, and checks its nesting. Other faults are left
/// for the reader proper to report.
static LogicalResult verifyBytecodeNesting(const llvm::MemoryBuffer &file,
                                           MLIRContext &scratch) {
  Block ops;
  if (failed(readBytecodeFile(
          file, &ops, ParserConfig(&scratch, /*verifyAfterParse=*/false))))
    return success();
  bool isShallow = llvm::all_of(
      ops, [](Operation &op) { return succeeded(verifyNesting(&op)); });
  // Destroying from the outside takes time quadratic in the depth.
  ops.dropAllReferences();
  ops.walk([](Operation *op) { op->erase(); });
  return success(isShallow);
}

/// Bytecode shows its depth only once it is read. So it is read on trial, on a
/// stack that has room for a level in each of its bytes.
static LogicalResult screenBytecode(const llvm::MemoryBuffer &file,
                                    MLIRContext &context) {
  constexpr size_t kLeast = 8 << 20, kMost = 1 << 30, kBytesPerLevel = 1 << 10;
  MLIRContext scratch(context.getDialectRegistry(),
                      MLIRContext::Threading::DISABLED);
  scratch.allowUnregisteredDialects();
  std::string fault;
  FileLineColLoc place;
  ScopedDiagnosticHandler keep(&scratch, [&](Diagnostic &diagnostic) {
    fault = diagnostic.str();
    place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  });
  bool isTooDeep = false;
  std::optional<unsigned> stackBytes =
      std::min(kMost, kLeast + (kBytesPerLevel * file.getBufferSize()));
  llvm::thread(stackBytes, [&] {
    catchFatalError(
        [&] { isTooDeep = failed(verifyBytecodeNesting(file, scratch)); });
  }).join();
  if (!isTooDeep)
    return success();
  return emitError(
      place ? FileLineColLoc::get(&context, place.getFilename().getValue(),
                                  place.getLine(), place.getColumn())
            : FileLineColLoc::get(&context, file.getBufferIdentifier(), 0, 0),
      fault);
}

LogicalResult tile::screenSource(const llvm::MemoryBuffer &file,
                                 MLIRContext &context) {
  return isBytecode(file) ? screenBytecode(file, context)
                          : screenText(file, context);
}
