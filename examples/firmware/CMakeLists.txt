cmake_minimum_required(VERSION 3.20)
project(firmware C)

set(MODEL_DIR "${CMAKE_CURRENT_SOURCE_DIR}/model" CACHE PATH "Where ireego compile wrote the model")

add_executable(firmware main.c board.c)
target_compile_options(firmware PRIVATE -O2 -Wall -Wextra -Werror)
target_link_options(firmware PRIVATE -nostartfiles -Wl,--gc-sections -T "${CMAKE_CURRENT_SOURCE_DIR}/board.ld")

# These two lines are all that the model needs.
include("${MODEL_DIR}/digits.cmake")
target_link_libraries(firmware PRIVATE ireego::digits)
