apiVersion: v2
name: blog
description: A small chart with a generated password, a migration hook and a test
version: 1.0.0
