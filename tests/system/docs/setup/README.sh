# shellcheck shell=bash
ln -s "$BUILD_DIR" build
