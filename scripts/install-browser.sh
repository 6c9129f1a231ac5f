#!/bin/sh
# Installs what the browser suite needs and the machine lacks.
set -eu
cd "$(dirname "$0")/.."
. scripts/installers.sh

has chromium || has chromium-browser || has google-chrome || install_system_package chromium

# The agent takes its screenshots in a sandbox.
has bwrap || install_system_package bubblewrap
