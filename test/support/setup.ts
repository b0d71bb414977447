// Runs ahead of every test file.
import { aroundEach } from "vitest";
import { checkingFaults } from "./faults.js";

aroundEach((runTest) => checkingFaults(runTest));
