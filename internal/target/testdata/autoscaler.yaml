# States of one Fleet, and the size that Agones v1.60.0's own policy functions give for each.
# Where its first answer is a step toward another size, "agones" is the size at which it stays, if there is one.
#
# buffer, min and max are the policy's fields. capacity and count are the template's.
# Each entry of servers is "NUMBER STATE", and then "COUNT/CAPACITY" if those differ from the template's.
# All are on one node, with names in the order of the list, which decides what a shrink removes.
# differs is a Balancer's size, where docs/reference/agones.md says that it is another.
- {name: empty, policy: Buffer, buffer: 2, min: 0, max: 20, servers: [], agones: 2}
- {name: matches, policy: Buffer, buffer: 4, min: 0, max: 20, servers: [3 Allocated, 1 Ready], agones: 7}
- {name: too many free, policy: Buffer, buffer: 2, min: 0, max: 20, servers: [1 Allocated, 7 Ready], agones: 3}
- {name: starting servers, policy: Buffer, buffer: 3, min: 0, max: 20, servers: [2 Allocated, 3 Scheduled], agones: 5}
- {name: reserved are buffer, policy: Buffer, buffer: 3, min: 0, max: 20, servers: [2 Allocated, 2 Reserved], agones: 5}
- {name: more reserved than buffer, policy: Buffer, buffer: 1, min: 0, max: 20, servers: [4 Reserved, 1 Ready], agones: 1}
- {name: at the minimum, policy: Buffer, buffer: 2, min: 6, max: 20, servers: [1 Allocated], agones: 6}
- {name: at the maximum, policy: Buffer, buffer: 5, min: 0, max: 8, servers: [6 Allocated], agones: 8}
- {name: matches above the maximum, policy: Buffer, buffer: 2, min: 0, max: 4, servers: [6 Allocated], agones: 4}
- {name: percent, policy: Buffer, buffer: 30%, min: 1, max: 100, servers: [8 Allocated, 2 Ready], agones: 12}
- {name: percent that divides, policy: Buffer, buffer: 20%, min: 1, max: 100, servers: [8 Allocated], agones: 10}
- {name: high percent, policy: Buffer, buffer: 99%, min: 1, max: 1000, servers: [3 Allocated], agones: 300}
- {name: percent of nothing, policy: Buffer, buffer: 50%, min: 1, max: 20, servers: [3 Ready], agones: 1}
- {name: percent with reserved, policy: Buffer, buffer: 40%, min: 1, max: 20, servers: [3 Allocated, 1 Reserved], agones: 5}
- {name: from zero, policy: Counter, buffer: 25, min: 0, max: 1000, capacity: 10, servers: [], agones: 3}
- {name: exactly the buffer, policy: Counter, buffer: 20, min: 0, max: 1000, capacity: 10, servers: [2 Allocated 5/10, 1 Ready], agones: 3}
- {name: one short, policy: Counter, buffer: 20, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 6/10, 1 Allocated 5/10, 1 Ready], agones: 4}
- {name: sessions hold the buffer, policy: Counter, buffer: 8, min: 0, max: 1000, capacity: 10, servers: [2 Allocated 3/10, 3 Ready], agones: 2}
- {name: full sessions, policy: Counter, buffer: 15, min: 0, max: 1000, capacity: 10, servers: [4 Allocated 10/10], agones: 6}
- {name: scale-in, policy: Counter, buffer: 15, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 10/10, 8 Ready], agones: 3}
- {name: starting servers, policy: Counter, buffer: 30, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 10/10, 3 Scheduled], agones: 4}
- {name: reserved are buffer, policy: Counter, buffer: 20, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 10/10, 2 Reserved], agones: 3}
- {name: servers start with a count, policy: Counter, buffer: 20, min: 0, max: 1000, capacity: 10, count: 3, servers: [1 Ready], agones: 3}
- {name: a session with more capacity, policy: Counter, buffer: 30, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 5/25], agones: 2}
- {name: at the minimum, policy: Counter, buffer: 5, min: 45, max: 1000, capacity: 10, servers: [8 Ready], agones: 5}
- {name: up to the minimum, policy: Counter, buffer: 5, min: 45, max: 1000, capacity: 10, servers: [1 Ready], agones: 5}
- {name: at the maximum, policy: Counter, buffer: 30, min: 0, max: 55, capacity: 10, servers: [4 Allocated 10/10], agones: 5}
- {name: down to the maximum, policy: Counter, buffer: 10, min: 0, max: 35, capacity: 10, servers: [1 Allocated 10/10, 6 Ready], agones: 2}
- {name: percent, policy: Counter, buffer: 30%, min: 10, max: 1000, capacity: 10, servers: [5 Allocated 10/10], agones: 8}
- {name: percent scale-in, policy: Counter, buffer: 20%, min: 10, max: 1000, capacity: 10, servers: [4 Allocated 10/10, 6 Ready], agones: 5}
- {name: percent of nothing, policy: Counter, buffer: 50%, min: 10, max: 1000, capacity: 10, servers: [4 Ready], agones: 1}
- {name: percent leaves out free servers, policy: Counter, buffer: 50%, min: 10, max: 1000, capacity: 10, count: 5, servers: [2 Allocated 10/10, 1 Ready], agones: 6}
- {name: from zero, policy: List, buffer: 25, min: 0, max: 1000, capacity: 10, servers: [], agones: 3}
- {name: exactly the buffer, policy: List, buffer: 20, min: 0, max: 1000, capacity: 10, servers: [2 Allocated 5/10, 1 Ready], agones: 3}
- {name: one short, policy: List, buffer: 20, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 6/10, 1 Allocated 5/10, 1 Ready], agones: 4}
- {name: sessions hold the buffer, policy: List, buffer: 8, min: 0, max: 1000, capacity: 10, servers: [2 Allocated 3/10, 3 Ready], agones: 2}
- {name: full sessions, policy: List, buffer: 15, min: 0, max: 1000, capacity: 10, servers: [4 Allocated 10/10], agones: 6}
- {name: scale-in, policy: List, buffer: 15, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 10/10, 8 Ready], agones: 3}
- {name: starting servers, policy: List, buffer: 30, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 10/10, 3 Scheduled], agones: 4}
- {name: reserved are buffer, policy: List, buffer: 20, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 10/10, 2 Reserved], agones: 3}
- {name: servers start with a count, policy: List, buffer: 20, min: 0, max: 1000, capacity: 10, count: 3, servers: [1 Ready], agones: 3}
- {name: a session with more capacity, policy: List, buffer: 30, min: 0, max: 1000, capacity: 10, servers: [1 Allocated 5/25], agones: 2}
- {name: at the minimum, policy: List, buffer: 5, min: 45, max: 1000, capacity: 10, servers: [8 Ready], agones: 5}
- {name: up to the minimum, policy: List, buffer: 5, min: 45, max: 1000, capacity: 10, servers: [1 Ready], agones: 5}
- {name: at the maximum, policy: List, buffer: 30, min: 0, max: 55, capacity: 10, servers: [4 Allocated 10/10], agones: 5}
- {name: down to the maximum, policy: List, buffer: 10, min: 0, max: 35, capacity: 10, servers: [1 Allocated 10/10, 6 Ready], agones: 2}
- {name: percent, policy: List, buffer: 30%, min: 10, max: 1000, capacity: 10, servers: [5 Allocated 10/10], agones: 8}
- {name: percent scale-in, policy: List, buffer: 20%, min: 10, max: 1000, capacity: 10, servers: [4 Allocated 10/10, 6 Ready], agones: 5}
- {name: percent of nothing, policy: List, buffer: 50%, min: 10, max: 1000, capacity: 10, servers: [4 Ready], agones: 1}
- {name: percent leaves out free servers, policy: List, buffer: 50%, min: 10, max: 1000, capacity: 10, count: 5, servers: [2 Allocated 10/10, 1 Ready], agones: 6}
- {name: short of both minimum and buffer, policy: Counter, buffer: 30, min: 30, max: 1000, capacity: 10, servers: [2 Allocated 10/10], agones: 5}
- {name: free servers that differ, policy: Counter, buffer: 20, min: 0, max: 1000, capacity: 10, servers: [2 Ready 8/10, 2 Ready], agones: 2, differs: 4}
- {name: bounds with a session of more capacity, policy: Counter, buffer: 30, min: 0, max: 50, capacity: 10, servers: [1 Allocated 40/40], agones: 2, differs: 4}
- {name: percent with full reserved servers, policy: Counter, buffer: 50%, min: 10, max: 1000, capacity: 10, servers: [2 Reserved 10/10], agones: 1, differs: 3}
- {name: above the maximum and near the buffer, policy: Counter, buffer: 35, min: 0, max: 40, capacity: 10, servers: [3 Allocated 10/10, 4 Ready], agones: 7, differs: 4}
