#!/bin/sh
# Installs Chromium for the browser suite, unless it is on PATH.
set -eu
cd "$(dirname "$0")/.."
. scripts/installers.sh

has chromium || has chromium-browser || has google-chrome || install_system_package chromium
