# shellcheck shell=bash
cp app server
