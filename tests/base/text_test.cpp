#include "base/text.h"

#include <gtest/gtest.h>

#include <random>

#include "base/json/writer.h"

namespace belay {
namespace {

TEST(Text, PrintableCannotSteerATerminal) {
  EXPECT_EQ(printable("a\nb\x1b[2J\x7f"), "a\\nb\\x1b[2J\\x7f");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "\\xe2\\x80\\xae");
  EXPECT_EQ(printable("\xff"), "\\xff");
  EXPECT_EQ(printable("naïve — 名前"), "naïve — 名前");
}

TEST(Text, IsCutBetweenCharacters) {
  const std::string text = "a\xf0\x9f\x98\x80z";
  for (const size_t most : {1, 2, 3, 4}) EXPECT_EQ(abridged(text, most), "a...");
  EXPECT_EQ(head_of(text, 5), text.substr(0, 5));
  EXPECT_EQ(abridged(text, 6), text);
  EXPECT_EQ(head_of("\x80\x80\x80", 2), "\x80\x80");
}

TEST(Text, RejectsMalformedUtf8) {
  for (const char* bad : {"\xc0\xaf", "\xe0\x80\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82", "\x80"})
    EXPECT_EQ(utf8_length(bad), 0U);
  EXPECT_EQ(utf8_length("\xf0\x9f\x98\x80"), 4U);
}

TEST(Text, QuotesForTheShell) {
  EXPECT_EQ(shell_quote("a/b.c"), "a/b.c");
  EXPECT_EQ(shell_quote(""), "''");
  EXPECT_EQ(shell_quote("it's $x"), "'it'\\''s $x'");
}

TEST(Text, ParsesOnlyWholeNumbers) {
  EXPECT_EQ(parse_number<int>("12"), 12);
  EXPECT_EQ(parse_number<int>("12x"), std::nullopt);
  EXPECT_EQ(parse_number<int>(""), std::nullopt);
  EXPECT_EQ(parse_number<uint16_t>("65536"), std::nullopt);
}

TEST(Json, WritesNestedValues) {
  JsonWriter json;
  json.begin_object().field("a", "x\"\n\x01").field("b", true).field("c", std::optional<int>());
  json.key("d").begin_array().value(1).begin_object().end_object().end_array().end_object();
  EXPECT_EQ(json.text(), R"({"a":"x\"\n\u0001","b":true,"c":null,"d":[1,{}]})");
}

TEST(Json, AnyBytesSurvive) {
  EXPECT_EQ(json_quote("a\xff"), R"("a\ufffdff")");
  const std::vector<std::string> pieces = {"a", "ff", "\xff", "\xef", "\xbf", "\xbd", "\xef\xbf\xbd", "é"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes;
    for (auto count = random() % 8; count > 0; --count) bytes += pieces[random() % pieces.size()];
    std::string decoded = json_quote(bytes);
    for (size_t at = 0; (at = decoded.find("\\ufffd")) != std::string::npos;) decoded.replace(at, 6, "\xef\xbf\xbd");
    EXPECT_EQ(bytes_from_json_string(decoded.substr(1, decoded.size() - 2)), bytes);
  }
}

}  // namespace
}  // namespace belay
