#include "properties/differential/kernel.hpp"

#include <fmt/core.h>

#include <functional>
#include <map>

namespace wavecheck::differential {
namespace {

using enum Node::Kind;

bool is_list(const Node& node) { return node.kind == statements || node.kind == steps; }

std::string text_of(const Node& node) {
  std::string text;
  if (is_list(node)) {
    for (const Node& child : node.children) text += "\n" + text_of(child);
    return text;
  }
  auto child = node.children.begin();
  for (const char letter : node.text) {
    if (letter == '@')
      text += text_of(*child++);
    else
      text += letter;
  }
  return text;
}

std::size_t size_of(const Node& node) {
  std::size_t size = 1;
  for (const Node& child : node.children) size += size_of(child);
  return size;
}

// The nearest descendants of `within` that could stand where `place` does.
void add_substitutes(const Node& place, const Node& within, std::vector<Node>& found) {
  for (const Node& child : within.children) {
    if (child.kind == place.kind && child.type == place.type)
      found.push_back(child);
    else if (child.kind != fixed)
      add_substitutes(place, child, found);
  }
}

std::vector<Node> smaller_lists(const Node& list) {
  std::vector<Node> smaller;
  const auto count = std::ssize(list.children);
  const auto without = [&](std::ptrdiff_t first, std::ptrdiff_t last) {
    std::vector<Node>& items = smaller.emplace_back(list).children;
    items.erase(items.begin() + first, items.begin() + last);
  };
  if (count > 3) {
    without(0, count / 2);
    without(count / 2, count);
  }
  for (std::ptrdiff_t i = 0; i < count; ++i) without(i, i + 1);
  for (const Node& item : list.children) add_substitutes(list, item, smaller);
  return smaller;
}

std::vector<Node> smaller_than(const Node& node) {
  if (is_list(node)) return smaller_lists(node);
  if (node.kind == fixed || node.children.empty()) return {};
  std::vector<Node> smaller;
  if (node.kind == condition)
    smaller.push_back({condition, {}, "true"});
  else
    smaller.push_back(input_of(node.type, {static_cast<unsigned>(size_of(node) % kItems)}));
  add_substitutes(node, node, smaller);
  return smaller;
}

}  // namespace

std::string source_of(const Kernel& kernel, const std::string& name) {
  const std::string body = text_of(kernel.body);
  std::string text = fmt::format("KERNEL({}) {{\nBEGIN", name);
  for (const auto& [variable, declaration] : kernel.declarations)
    if (body.find("V(" + variable + ")") != std::string::npos) text += "\n" + declaration;
  return text + body + "\n}\n";
}

Node input_of(Type type, Input input) {
  const std::string text = fmt::format("INPUT({}, {}, {} + {})", type.name(), type.index,
                                       input.uniform ? "group" : "item", input.offset);
  return {expression, type, type.scalar().name == "f32" ? "F32(" + text + ")" : text, {}, input};
}

std::string inputs_text(const Kernel& kernel, std::string_view pools, unsigned item) {
  std::string text;
  const std::function<void(const Node&)> visit = [&](const Node& node) {
    for (const Node& child : node.children) visit(child);
    if (!node.input) return;
    const unsigned place = node.input->offset + (node.input->uniform ? item / kThreads : item);
    const std::string_view pool = pools.substr(node.type.index * kPoolBytes);
    text += "  " + node.text + " =";
    for (unsigned i = 0; i < node.type.width; ++i)
      text += fmt::format(" {:#x}", element_at(pool, node.type, place * node.type.width + i));
    text += '\n';
  };
  visit(kernel.body);
  return text;
}

std::vector<Kernel> reductions_of(const Kernel& kernel, std::size_t first, std::size_t count) {
  Kernel edited = kernel;
  std::multimap<std::size_t, std::pair<Node*, Node>, std::greater<>> edits_by_saving;
  const std::function<void(Node&)> visit = [&](Node& node) {
    for (Node& substitute : smaller_than(node)) {
      const std::size_t saving = size_of(node) - size_of(substitute);
      edits_by_saving.emplace(saving, std::pair{&node, std::move(substitute)});
    }
    for (Node& child : node.children) visit(child);
  };
  visit(edited.body);

  std::vector<Kernel> reductions;
  std::size_t rank = 0;
  for (auto& [saving, edit] : edits_by_saving) {
    if (rank++ < first || reductions.size() == count) continue;
    std::swap(*edit.first, edit.second);
    reductions.push_back(edited);
    std::swap(*edit.first, edit.second);
  }
  return reductions;
}

}  // namespace wavecheck::differential
