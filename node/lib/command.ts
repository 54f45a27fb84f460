#!/usr/bin/env node
import { native } from "./native.js";

process.exit(native.runCommand(process.argv.slice(2)));
