import { KeelsonError } from "keelson";
import * as controller from "keelson/controller";
import { Informer } from "keelson/runtime";
import { startSandbox } from "keelson/testing";

void import("keelson").then((imported) => {
  const isOneCopy = imported.KeelsonError === KeelsonError;
  console.log(isOneCopy, Informer.name, startSandbox.name, Object.keys(controller).length > 0);
});
