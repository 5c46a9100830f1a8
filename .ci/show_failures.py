#!/usr/bin/env python3
"""Repeats what each failed test said.

usage: show_failures.py RESULTS.xml        as written by ctest --output-junit
"""
import sys
from xml.etree import ElementTree

MOST_CHARACTERS = 1500

for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    if case.get("status") == "fail":
        output = case.findtext("system-out", "")
        print(f"FAILED: {case.get('name')}\n{output[max(output.find('[ RUN'), 0):][:MOST_CHARACTERS]}")
