cmake_minimum_required(VERSION 3.20)
project(blur C)

find_package(vc4cc REQUIRED)

add_executable(blur main.c)
vc4cc_add_kernels(blur EMBED SOURCES blur.cl)
