// Wraps the XML on its input in an xclbin file with one kernel, four memories and no logic.
// Takes the kernel's name, and the index of its first pointer argument.
#include <xclbin.h>

#include <cstdio>
#include <cstring>
#include <iostream>
#include <iterator>
#include <string>
#include <utility>

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

int main(int, char** arguments) {
  // Each section starts with its count, padded to the alignment of its entries.
  std::string memories = bytes_of(int64_t{4}), wires = bytes_of(int32_t{8});
  for (int port = 0; port < 4; port++) {
    mem_data memory{MEM_HBM, 1, {}, {1 << 18}, {uint64_t(port) << 28}, "HBM"};
    memories += bytes_of(memory);
  }
  for (int pointer = 0; pointer < 8; pointer++) {
    wires += bytes_of(connection{std::stoi(arguments[2]) + pointer, 0, pointer % 4});
  }
  ip_data kernel{IP_KERNEL, {IP_INT_ENABLE_MASK}, 0x1400000, {}};
  std::snprintf(reinterpret_cast<char*>(kernel.m_name), 64, "%s:ntt", arguments[1]);

  std::pair<axlf_section_kind, std::string> sections[] = {
      {IP_LAYOUT, bytes_of(int64_t{1}) + bytes_of(kernel)},
      {ASK_GROUP_TOPOLOGY, memories},
      {ASK_GROUP_CONNECTIVITY, wires},
      {EMBEDDED_METADATA, {std::istreambuf_iterator<char>(std::cin), {}}}};
  std::string headers, contents;
  size_t start = offsetof(axlf, m_sections) + std::size(sections) * sizeof(axlf_section_header);
  for (auto& [kind, content] : sections) {
    headers += bytes_of(axlf_section_header{kind, {}, start + contents.size(), content.size()});
    contents += content;
  }

  axlf top{};
  std::strcpy(top.m_magic, "xclbin2");
  top.m_header.m_length = start + contents.size();
  top.m_header.m_numSections = std::size(sections);
  std::strncpy(reinterpret_cast<char*>(top.m_header.uuid), arguments[1], 15);
  std::cout << bytes_of(top).substr(0, offsetof(axlf, m_sections)) << headers << contents;
}
