// Paths as text, whether they are local or URLs.
#pragma once

#include <string>
#include <string_view>

namespace bowstring {

// Whether it starts with a scheme, as s3://bucket/key does.
bool IsUrl(std::string_view path);

// Whether it starts with http:// or https://. Only such a URL has a query and is percent-encoded.
bool IsHttpUrl(std::string_view path);

// The path without the query and the fragment that it may have if it is such a URL.
std::string WithoutQuery(std::string_view path);

// What follows the last slash, and what comes before it.
std::string BaseName(std::string_view path);
std::string FolderOfPath(std::string_view path);

// With one slash between the two.
std::string JoinPath(std::string_view folder, std::string_view relative);

}  // namespace bowstring
