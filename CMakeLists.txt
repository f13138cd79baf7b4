cmake_minimum_required(VERSION 3.22)
project(outbox VERSION 0.1.0 LANGUAGES CXX)

option(BUILD_TESTING "Build the test suites" ON)
option(OUTBOX_WERROR "Treat warnings as errors" OFF)
set(OUTBOX_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2") # assertions stay on: a broken invariant must not send

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
# g++ 12 wrongly reports overlap in std::string's operator+ (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Objects don't name the checkout's folder, so ccache can share them between clones.
add_compile_options("-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
if(OUTBOX_WERROR)
  add_compile_options(-Werror)
endif()
if(OUTBOX_SANITIZE)
  add_compile_options(-fsanitize=${OUTBOX_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${OUTBOX_SANITIZE})
  # As a shared library beside AddressSanitizer's, GCC's UBSan ignores log_path.
  add_link_options("$<$<CXX_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.80 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(GMIME REQUIRED IMPORTED_TARGET gmime-3.0)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
pkg_check_modules(PQXX REQUIRED IMPORTED_TARGET libpqxx libpq)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

include(cmake/targets.cmake)

add_subdirectory(src/core)
add_subdirectory(src/os)
add_subdirectory(src/store)
add_subdirectory(src/config)
add_subdirectory(src/engine)
add_subdirectory(src/web)
add_subdirectory(src/mcp)
add_subdirectory(src/sandbox)
add_subdirectory(dispatchers/command)
add_subdirectory(dispatchers/curl)
add_subdirectory(dispatchers/http)
add_subdirectory(dispatchers/smtp)
add_subdirectory(src/cli)

include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
