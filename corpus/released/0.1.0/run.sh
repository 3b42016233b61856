#!/bin/sh
# Exits with 1 if the bug shows, with 0 if it does not, and with 2 if it cannot tell.
cd "$(dirname "$0")" || exit 2

./miscompile square k.ptx bad.ptx || exit 2
c++ repro.cpp -o repro -ldl || exit 2

echo 'good:'
./repro k.ptx || exit 2
echo 'bad:'
./repro bad.ptx
case $? in 0) exit 0 ;; 2) exit 2 ;; *) exit 1 ;; esac
