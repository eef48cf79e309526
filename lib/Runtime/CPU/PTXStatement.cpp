//===- PTXStatement.cpp - Inline PTX, cut into statements -----------------===//

#include "PTXStatement.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::StringRef;

static Statement parseStatement(StringRef text) {
  Statement statement;
  StringRef opcode = text.take_until(llvm::isSpace);
  opcode.split(statement.words, '.');
  for (text = text.drop_front(opcode.size()).ltrim(); !text.empty();) {
    size_t comma = text.find(',', text.starts_with("{") ? text.find('}') : 0);
    statement.operands.push_back(text.substr(0, comma).trim());
    text = text.substr(comma).ltrim(", \t\n");
  }
  return statement;
}

std::vector<Statement> cpu::parseStatements(StringRef text) {
  std::vector<Statement> statements;
  for (StringRef piece : llvm::split(text, ';')) {
    piece = piece.ltrim("{} \t\n").rtrim();
    if (!piece.empty() && !piece.starts_with(".reg"))
      statements.push_back(parseStatement(piece));
  }
  return statements;
}
