apiVersion: v2
name: web
description: Stands in for a third party's chart, which knows nothing of Balancers.
version: 0.1.0
