#!/usr/bin/env node
import { native } from "./host/native.js";

process.exit(native.runCommand(process.argv.slice(2)));
