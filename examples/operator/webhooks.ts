// Refuses a host that another Site has, which no schema can check.
import type { Cluster } from "keelson";
import { admissionWebhook, keyOf, type AdmissionWebhook } from "keelson/runtime";
import { Site } from "./site.js";

export const webhooksOf = ({ client }: Cluster): AdmissionWebhook[] => [
  admissionWebhook(Site, {
    resource: "sites",
    async validate({ spec: { host } }, { oldObject, signal }) {
      if (host === oldObject?.spec.host) return;
      const other = (await client.list(Site, { signal })).items.find((it) => it.spec.host === host);
      return other && `${host} belongs to the Site ${keyOf(other)}`;
    },
  }),
];
