CREATE TABLE public.budgets (
    id text NOT NULL COLLATE pg_catalog."C",
    blocked_until bigint NOT NULL,
    newest_second bigint NOT NULL,
    calls text NOT NULL
);
CREATE TABLE public.counters (
    name text NOT NULL COLLATE pg_catalog."C",
    value bigint NOT NULL
);
CREATE TABLE public.endpoints (
    id text NOT NULL COLLATE pg_catalog."C",
    last_success_at bigint,
    failing_tables bigint NOT NULL,
    kept_from bigint NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.job_workspaces (
    job_id text NOT NULL COLLATE pg_catalog."C",
    workspace text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.jobs (
    id text NOT NULL COLLATE pg_catalog."C",
    caller text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    deadline_at bigint NOT NULL,
    finished_at bigint,
    idempotency_key text COLLATE pg_catalog."C",
    state text NOT NULL,
    brief text,
    document text
);
CREATE TABLE public.refreshes (
    id text NOT NULL COLLATE pg_catalog."C",
    workspace text NOT NULL COLLATE pg_catalog."C",
    stage text NOT NULL,
    queued_at bigint NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.schema_migrations (
    version bigint NOT NULL
);
CREATE TABLE public.targets (
    id text NOT NULL COLLATE pg_catalog."C",
    stage text NOT NULL,
    queue text COLLATE pg_catalog."C",
    state text NOT NULL
);
CREATE TABLE public.tasks (
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    due_at bigint NOT NULL,
    lease bigint NOT NULL
);
INSERT INTO public.budgets VALUES ('sql@', 0, 1798701388, '1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 ');
INSERT INTO public.budgets VALUES ('general@', 0, 1798701388, '18 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 ');
INSERT INTO public.budgets VALUES ('operations@', 0, 1798701389, '1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 ');
INSERT INTO public.counters VALUES ('probes', 0);
INSERT INTO public.counters VALUES ('unfinished_jobs', 8);
INSERT INTO public.endpoints VALUES ('98d41a94-21d7-57bb-a162-4cbcc85fe6a4@', 1798701388496, 0, 1798701388496, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"6f5fd215-664c-51ea-933a-4cf8e9972b0d","item_type":"Lakehouse","name":"healthy","sql_endpoint_id":"98d41a94-21d7-57bb-a162-4cbcc85fe6a4","last_success_at":1798701388470,"recent_refreshes":[{"duration_ms":3,"full":true,"_synced_at":1798701388465},{"duration_ms":2,"full":true}]}');
INSERT INTO public.endpoints VALUES ('f820eb12-6d40-5197-8408-0246732b7566@', NULL, 0, 1830237388528, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"51fd0868-6072-5000-9d54-12ed780bfbe4","item_type":"Lakehouse","name":"lost_report","sql_endpoint_id":"f820eb12-6d40-5197-8408-0246732b7566","_unseen_refresh_at":1798701388528}');
INSERT INTO public.endpoints VALUES ('b822d2fc-54aa-5a2a-8b9d-016ca3d6aec8@', NULL, 0, 1798701388633, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"7a7ffcb2-2bfb-54ff-9af0-02053d83d059","item_type":"Lakehouse","name":"verifying","sql_endpoint_id":"b822d2fc-54aa-5a2a-8b9d-016ca3d6aec8","recent_refreshes":[{"duration_ms":3,"full":true,"_synced_at":1798701388631}]}');
INSERT INTO public.endpoints VALUES ('946bfb87-419a-5a5a-b085-3db381984f70@', NULL, 0, 1798701388657, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"a12d5d60-dd8d-5b3d-b1c8-71255aa91b54","item_type":"Lakehouse","name":"behind","sql_endpoint_id":"946bfb87-419a-5a5a-b085-3db381984f70","recent_refreshes":[{"duration_ms":3,"full":true,"_synced_at":1798701388656}]}');
INSERT INTO public.endpoints VALUES ('7ad8511e-a0d2-5340-971d-8e30259423f7@', NULL, 1, 1830237388726, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"c2a2b432-a9a7-57b7-9cfa-9bea1c54925f","item_type":"Lakehouse","name":"failing","sql_endpoint_id":"7ad8511e-a0d2-5340-971d-8e30259423f7","recent_refreshes":[{"duration_ms":3,"full":true},{"duration_ms":3,"full":true}],"failing_tables":[{"name":"orders","since":1798701388483,"last_synced_at":1798697788000,"_covered_until":1798697788000,"_failed_at":1798701388483,"error":{"code":"AdalRetryException","message":"The table could not be synced."}}]}');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-129a-78f0-9b47-5d90dfe057ed', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-12b9-7a22-8534-600a813b9fbf', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-12c8-79d4-b263-6af942dd4509', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-12df-7e49-9e3f-c600dc8ad13b', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-132f-7ba1-9f99-542aa5944f87', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-1333-75b6-b846-84300196b4f3', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-1345-7b78-93ac-667c0825de37', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-1360-76a7-93eb-c43134ab115f', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-137e-7bac-94f5-7751ec5ebec3', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-138f-73eb-8af1-b74f9b53c85c', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-139e-7488-97ff-1739b345dade', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.job_workspaces VALUES ('01a2caf5-13ad-75e8-9631-398fb290451d', '22afa996-946f-541b-82d8-cf14d9745fa6');
INSERT INTO public.jobs VALUES ('01a2caf5-129a-78f0-9b47-5d90dfe057ed', 'anonymous', 'succeeded', 1798702288442, 1798701388470, NULL, '{"read_token":"bce5e874eae617b6d799e3747dc9815a","created_at":1798701388442,"labels":[{"name":"run","value":"1"}]}', NULL, '{"id":"01a2caf5-129a-78f0-9b47-5d90dfe057ed","status":"succeeded","error":null,"created_at":"2026-12-31T07:16:28.442Z","finished_at":"2026-12-31T07:16:28.470Z","duration_ms":28,"caller":"anonymous","labels":{"run":"1"},"summary":{"targets":1,"tables":2,"refreshed":1,"unchanged":1,"failed":0,"missing":0,"stale":0,"ignored":0},"targets":[{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"6f5fd215-664c-51ea-933a-4cf8e9972b0d","item_type":"Lakehouse","name":"healthy","sql_endpoint_id":"98d41a94-21d7-57bb-a162-4cbcc85fe6a4","status":"succeeded","stage":"done","error":null,"warnings":[],"refreshes":[{"sent_at":"2026-12-31T07:16:28.463Z","finished_at":"2026-12-31T07:16:28.466Z","shared_with":0,"operation_id":null,"request_id":"6ef2f03e-18bb-4384-8a08-00d17d34449e","fault":null}],"tables":[{"name":"idle","outcome":"unchanged","evidence":"consistent","ignored":false,"fabric_status":"NotRun","last_synced_at":"2026-12-31T06:16:28.000Z","delta_version":0,"error":null},{"name":"orders","outcome":"refreshed","evidence":"consistent","ignored":false,"fabric_status":"Success","last_synced_at":"2026-12-31T07:16:28.465Z","delta_version":1,"error":null}],"tables_omitted":0}],"targets_omitted":0}');
INSERT INTO public.jobs VALUES ('01a2caf5-12b9-7a22-8534-600a813b9fbf', 'anonymous', 'failed', 1798702288473, 1798701388483, NULL, '{"read_token":"18a830013ad2437e0017b37cd1dfbbfc","created_at":1798701388473}', NULL, '{"id":"01a2caf5-12b9-7a22-8534-600a813b9fbf","status":"failed","error":{"code":"tables_failed","message":"1 of 2 tables in failing failed to sync: orders (AdalRetryException)","hint":"The lakehouse owner''s sign-in has expired. Have them sign in, or take the item over."},"created_at":"2026-12-31T07:16:28.473Z","finished_at":"2026-12-31T07:16:28.483Z","duration_ms":10,"caller":"anonymous","labels":{},"summary":{"targets":1,"tables":2,"refreshed":0,"unchanged":1,"failed":1,"missing":0,"stale":0,"ignored":0},"targets":[{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"c2a2b432-a9a7-57b7-9cfa-9bea1c54925f","item_type":"Lakehouse","name":"failing","sql_endpoint_id":"7ad8511e-a0d2-5340-971d-8e30259423f7","status":"failed","stage":"done","error":{"code":"tables_failed","message":"1 of 2 tables in failing failed to sync: orders (AdalRetryException)","hint":"The lakehouse owner''s sign-in has expired. Have them sign in, or take the item over."},"warnings":[],"refreshes":[{"sent_at":"2026-12-31T07:16:28.480Z","finished_at":"2026-12-31T07:16:28.483Z","shared_with":0,"operation_id":null,"request_id":"2ffb7a82-4f2a-493b-aed0-b49e4434205e","fault":null}],"tables":[{"name":"orders","outcome":"failed","evidence":"reported","ignored":false,"fabric_status":"Failure","last_synced_at":"2026-12-31T06:16:28.000Z","delta_version":null,"error":{"code":"AdalRetryException","message":"The table could not be synced."}},{"name":"idle","outcome":"unchanged","evidence":"reported","ignored":false,"fabric_status":"NotRun","last_synced_at":"2026-12-31T06:16:28.000Z","delta_version":null,"error":null}],"tables_omitted":0}],"targets_omitted":0}');
INSERT INTO public.jobs VALUES ('01a2caf5-12c8-79d4-b263-6af942dd4509', 'anonymous', 'succeeded', 1798702288488, 1798701388496, NULL, '{"read_token":"8694dff82770bcb6ac5b3f6b2359d286","created_at":1798701388488,"callback":{"host":"127.0.0.1","attempts":1,"_style":"signed","_url":"{receiver}","_base_url":"http://127.0.0.1:35487"}}', NULL, '{"id":"01a2caf5-12c8-79d4-b263-6af942dd4509","status":"succeeded","error":null,"created_at":"2026-12-31T07:16:28.488Z","finished_at":"2026-12-31T07:16:28.496Z","duration_ms":8,"caller":"anonymous","labels":{},"summary":{"targets":1,"tables":2,"refreshed":0,"unchanged":2,"failed":0,"missing":0,"stale":0,"ignored":0},"targets":[{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"6f5fd215-664c-51ea-933a-4cf8e9972b0d","item_type":"Lakehouse","name":"healthy","sql_endpoint_id":"98d41a94-21d7-57bb-a162-4cbcc85fe6a4","status":"succeeded","stage":"done","error":null,"warnings":[],"refreshes":[{"sent_at":"2026-12-31T07:16:28.494Z","finished_at":"2026-12-31T07:16:28.496Z","shared_with":0,"operation_id":null,"request_id":"dc983886-174f-4e0e-94a8-2f763b764139","fault":null}],"tables":[{"name":"idle","outcome":"unchanged","evidence":"reported","ignored":false,"fabric_status":"NotRun","last_synced_at":"2026-12-31T06:16:28.000Z","delta_version":null,"error":null},{"name":"orders","outcome":"unchanged","evidence":"reported","ignored":false,"fabric_status":"NotRun","last_synced_at":"2026-12-31T07:16:28.465Z","delta_version":null,"error":null}],"tables_omitted":0}],"targets_omitted":0}');
INSERT INTO public.jobs VALUES ('01a2caf5-12df-7e49-9e3f-c600dc8ad13b', 'anonymous', 'canceled', 1798702288511, 1798701388525, NULL, '{"read_token":"37dc10a357df79f793570430ef0405d3","created_at":1798701388511}', NULL, '{"id":"01a2caf5-12df-7e49-9e3f-c600dc8ad13b","status":"canceled","error":{"code":"canceled","message":"the job was canceled before lost_report had synced","hint":"Freshness is unknown. Sync again if the data is still needed."},"created_at":"2026-12-31T07:16:28.511Z","finished_at":"2026-12-31T07:16:28.525Z","duration_ms":14,"caller":"anonymous","labels":{},"summary":{"targets":1,"tables":0,"refreshed":0,"unchanged":0,"failed":0,"missing":0,"stale":0,"ignored":0},"targets":[{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"51fd0868-6072-5000-9d54-12ed780bfbe4","item_type":"Lakehouse","name":"lost_report","sql_endpoint_id":"f820eb12-6d40-5197-8408-0246732b7566","status":"canceled","stage":"done","error":{"code":"canceled","message":"the job was canceled before lost_report had synced","hint":"Freshness is unknown. Sync again if the data is still needed."},"warnings":[],"refreshes":[{"sent_at":"2026-12-31T07:16:28.521Z","finished_at":null,"shared_with":0,"operation_id":null,"request_id":null,"fault":null}],"tables":[],"tables_omitted":0}],"targets_omitted":0}');
INSERT INTO public.jobs VALUES ('01a2caf5-132f-7ba1-9f99-542aa5944f87', 'anonymous', 'queued', 1798787788591, NULL, NULL, '{"read_token":"0f9a35e91ba87094daf80db178a18a29","created_at":1798701388591}', NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2caf5-1333-75b6-b846-84300196b4f3', 'anonymous', 'running', 1798787788595, NULL, NULL, '{"read_token":"66b9e3f22474313bdd56051954307c0e","created_at":1798701388595}', NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2caf5-1345-7b78-93ac-667c0825de37', 'anonymous', 'running', 1798787788613, NULL, NULL, '{"read_token":"a26dcbd07974586ae84fdf39241ea985","created_at":1798701388613}', NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2caf5-1360-76a7-93eb-c43134ab115f', 'anonymous', 'running', 1798787788640, NULL, NULL, '{"read_token":"4da3f401ecaf7b757a91cc3d8d8e3a16","created_at":1798701388640}', NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2caf5-137e-7bac-94f5-7751ec5ebec3', 'anonymous', 'running', 1798787788670, NULL, 'nightly', '{"read_token":"265b4d0658336b3eef69cf6d157fb206","created_at":1798701388670,"request_digest":"f1QZaq5KADcOze5KXHRKRL81-I_Xxj8P2n0Hua5Zs04"}', NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2caf5-138f-73eb-8af1-b74f9b53c85c', 'anonymous', 'running', 1798787788687, NULL, NULL, '{"read_token":"27db14a2694d139a6d54b3a4082003a8","created_at":1798701388687}', NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2caf5-139e-7488-97ff-1739b345dade', 'anonymous', 'running', 1798787788702, NULL, NULL, '{"read_token":"d3b732ed8f67fededf12ec8675377f4a","created_at":1798701388702}', NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2caf5-13ad-75e8-9631-398fb290451d', 'anonymous', 'running', 1798787788717, NULL, NULL, '{"read_token":"4dc62a6b5d710fca25568eeb065e3d27","created_at":1798701388717}', NULL, NULL);
INSERT INTO public.refreshes VALUES ('7e6a168b-4304-5d68-83c7-3748c902b0f5@', '22afa996-946f-541b-82d8-cf14d9745fa6@', 'starting', 1798701388696, '{"place":{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"9241f1bd-9c8d-502c-bdbb-26ea8981085c","item_type":"Lakehouse","name":"interrupted","sql_endpoint_id":"7e6a168b-4304-5d68-83c7-3748c902b0f5"},"stage":"starting","queued_at":1798701388696,"job_id":"01a2caf5-138f-73eb-8af1-b74f9b53c85c","target_count":1,"scope":{"all":true},"sent_at":1798701388698,"timeout_ms":86399989}');
INSERT INTO public.refreshes VALUES ('4f884153-7c6e-5a11-9021-43e48afd5af7@', '22afa996-946f-541b-82d8-cf14d9745fa6@', 'polling', 1798701388677, '{"place":{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"4b2009e2-3a1c-5c8c-a22e-a80b9e160557","item_type":"Lakehouse","name":"polled","sql_endpoint_id":"4f884153-7c6e-5a11-9021-43e48afd5af7"},"stage":"polling","queued_at":1798701388677,"job_id":"01a2caf5-137e-7bac-94f5-7751ec5ebec3","target_count":1,"scope":{"all":true},"sent_at":1798701388682,"timeout_ms":86399988,"request_id":"119df9d7-86b4-4762-8348-f2e43bb427b3","operation_id":"a5476b3e-b114-4bc6-a91b-a51ed69d5880","retry_after_ms":20000,"polled_at":1798701389689}');
INSERT INTO public.schema_migrations VALUES (1);
INSERT INTO public.targets VALUES ('01a2caf5-13ad-75e8-9631-398fb290451d:001000', 'waiting', '4f884153-7c6e-5a11-9021-43e48afd5af7@', '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"4b2009e2-3a1c-5c8c-a22e-a80b9e160557","item_type":"Lakehouse","name":"polled","sql_endpoint_id":"4f884153-7c6e-5a11-9021-43e48afd5af7","status":"running","stage":"waiting","_job_id":"01a2caf5-13ad-75e8-9631-398fb290451d","_position":1000,"_siblings":2,"_created_at":1798701388717,"_deadline_at":1798787788717,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"4b2009e2-3a1c-5c8c-a22e-a80b9e160557"}}');
INSERT INTO public.targets VALUES ('01a2caf5-13ad-75e8-9631-398fb290451d:000000', 'done', NULL, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"c2a2b432-a9a7-57b7-9cfa-9bea1c54925f","item_type":"Lakehouse","name":"failing","sql_endpoint_id":"7ad8511e-a0d2-5340-971d-8e30259423f7","status":"failed","stage":"done","error":{"code":"tables_failed","message":"1 of 2 tables in failing failed to sync: orders (AdalRetryException)","hint":"The lakehouse owner''s sign-in has expired. Have them sign in, or take the item over."},"refreshes":[{"sent_at":1798701388723,"finished_at":1798701388726,"request_id":"a80dad88-2bf8-452e-866d-42f705e4785e"}],"tables":[{"name":"orders","outcome":"failed","fabric_status":"NotRun","last_synced_at":1798697788000,"error":{"code":"AdalRetryException","message":"The table could not be synced."},"_asked_as":{"name":"orders"},"_failed_earlier":true,"_is_suspect":true,"_covered_until":1798697788000,"_head":{"name":"orders","state":"read","version":1,"at":1798701328000},"_need":"nothing"},{"name":"idle","outcome":"unchanged","fabric_status":"NotRun","last_synced_at":1798697788000,"_asked_as":{"name":"idle"},"_covered_until":1798697788000,"_need":"nothing"}],"_job_id":"01a2caf5-13ad-75e8-9631-398fb290451d","_siblings":2,"_created_at":1798701388717,"_deadline_at":1798787788717,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"c2a2b432-a9a7-57b7-9cfa-9bea1c54925f"},"_tally":{"tables":2,"unchanged":1,"failed":1},"_has_full_report":true}');
INSERT INTO public.targets VALUES ('01a2caf5-132f-7ba1-9f99-542aa5944f87:000000', 'resolving', NULL, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"7e7ebd5f-cc36-511a-92f4-820247d7f83b","_job_id":"01a2caf5-132f-7ba1-9f99-542aa5944f87","_siblings":1,"_created_at":1798701388591,"_deadline_at":1798787788591,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"7e7ebd5f-cc36-511a-92f4-820247d7f83b"}}');
INSERT INTO public.targets VALUES ('01a2caf5-1333-75b6-b846-84300196b4f3:000000', 'preparing', NULL, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"ba1ce445-d9c4-560e-bb2a-ff14314dd429","item_type":"Lakehouse","name":"preparing","sql_endpoint_id":"0e408dae-1c62-5e78-b53f-52f497fbcda0","status":"running","stage":"preparing","_job_id":"01a2caf5-1333-75b6-b846-84300196b4f3","_siblings":1,"_created_at":1798701388595,"_deadline_at":1798787788595,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"ba1ce445-d9c4-560e-bb2a-ff14314dd429","verify":"onelake"}}');
INSERT INTO public.targets VALUES ('01a2caf5-1345-7b78-93ac-667c0825de37:000000', 'verifying', NULL, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"7a7ffcb2-2bfb-54ff-9af0-02053d83d059","item_type":"Lakehouse","name":"verifying","sql_endpoint_id":"b822d2fc-54aa-5a2a-8b9d-016ca3d6aec8","status":"running","stage":"verifying","refreshes":[{"sent_at":1798701388630,"finished_at":1798701388633,"request_id":"889dbaaa-3a17-4175-b7b0-07184bbc8044"}],"tables":[{"name":"idle","outcome":"unchanged","evidence":"consistent","fabric_status":"NotRun","last_synced_at":1798697788000,"delta_version":0,"_asked_as":{"name":"idle"},"_covered_until":1798697788000,"_head":{"name":"idle","state":"read","at":1798694188000},"_need":"nothing","_awaits_sql":true},{"name":"orders","outcome":"refreshed","evidence":"consistent","fabric_status":"Success","last_synced_at":1798701388631,"delta_version":1,"_asked_as":{"name":"orders"},"_covered_until":1798701388631,"_head":{"name":"orders","state":"read","version":1,"at":1798701328000},"_need":"nothing","_awaits_sql":true}],"_job_id":"01a2caf5-1345-7b78-93ac-667c0825de37","_siblings":1,"_created_at":1798701388613,"_deadline_at":1798787788613,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"7a7ffcb2-2bfb-54ff-9af0-02053d83d059","verify":"sql"},"_has_found_heads":true,"_heads":[{"name":"idle","state":"read","at":1798694188000},{"name":"orders","state":"read","version":1,"at":1798701328000}],"_is_prepared":true,"_asking_since":1798701388635,"_survey_after":1798701388633,"_has_full_report":true}');
INSERT INTO public.targets VALUES ('01a2caf5-1360-76a7-93eb-c43134ab115f:000000', 'verifying', NULL, '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"a12d5d60-dd8d-5b3d-b1c8-71255aa91b54","item_type":"Lakehouse","name":"behind","sql_endpoint_id":"946bfb87-419a-5a5a-b085-3db381984f70","status":"running","stage":"verifying","refreshes":[{"sent_at":1798701388654,"finished_at":1798701388657,"request_id":"572af200-ad28-4c22-b919-8663e259e4ec"}],"tables":[{"name":"idle","outcome":"unchanged","evidence":"consistent","fabric_status":"NotRun","last_synced_at":1798697788000,"delta_version":0,"_asked_as":{"name":"idle"},"_covered_until":1798697788000,"_head":{"name":"idle","state":"read","at":1798694188000},"_need":"nothing","_awaits_sql":true},{"name":"orders","outcome":"refreshed","evidence":"consistent","fabric_status":"Success","last_synced_at":1798701388656,"delta_version":1,"_asked_as":{"name":"orders"},"_covered_until":1798701388656,"_head":{"name":"orders","state":"read","version":1,"at":1798701328000},"_need":"nothing","_awaits_sql":true}],"_job_id":"01a2caf5-1360-76a7-93eb-c43134ab115f","_siblings":1,"_created_at":1798701388640,"_deadline_at":1798787788640,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"a12d5d60-dd8d-5b3d-b1c8-71255aa91b54","verify":"sql"},"_has_found_heads":true,"_heads":[{"name":"idle","state":"read","at":1798694188000},{"name":"orders","state":"read","version":1,"at":1798701328000}],"_is_prepared":true,"_asking_since":1798701388660,"_survey_after":1798701388657,"_has_full_report":true,"_last_fault":{"code":"verification_failed","message":"the SQL endpoint''s next round has not begun"}}');
INSERT INTO public.targets VALUES ('01a2caf5-137e-7bac-94f5-7751ec5ebec3:000000', 'refreshing', '4f884153-7c6e-5a11-9021-43e48afd5af7@', '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"4b2009e2-3a1c-5c8c-a22e-a80b9e160557","item_type":"Lakehouse","name":"polled","sql_endpoint_id":"4f884153-7c6e-5a11-9021-43e48afd5af7","status":"running","stage":"waiting","_job_id":"01a2caf5-137e-7bac-94f5-7751ec5ebec3","_siblings":1,"_created_at":1798701388670,"_deadline_at":1798787788670,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"4b2009e2-3a1c-5c8c-a22e-a80b9e160557"}}');
INSERT INTO public.targets VALUES ('01a2caf5-138f-73eb-8af1-b74f9b53c85c:000000', 'refreshing', '7e6a168b-4304-5d68-83c7-3748c902b0f5@', '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"9241f1bd-9c8d-502c-bdbb-26ea8981085c","item_type":"Lakehouse","name":"interrupted","sql_endpoint_id":"7e6a168b-4304-5d68-83c7-3748c902b0f5","status":"running","stage":"waiting","_job_id":"01a2caf5-138f-73eb-8af1-b74f9b53c85c","_siblings":1,"_created_at":1798701388687,"_deadline_at":1798787788687,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"9241f1bd-9c8d-502c-bdbb-26ea8981085c"}}');
INSERT INTO public.targets VALUES ('01a2caf5-139e-7488-97ff-1739b345dade:000000', 'waiting', '4f884153-7c6e-5a11-9021-43e48afd5af7@', '{"workspace_id":"22afa996-946f-541b-82d8-cf14d9745fa6","item_id":"4b2009e2-3a1c-5c8c-a22e-a80b9e160557","item_type":"Lakehouse","name":"polled","sql_endpoint_id":"4f884153-7c6e-5a11-9021-43e48afd5af7","status":"running","stage":"waiting","tables":[{"name":"orders","_asked_as":{"name":"orders"},"_required":true}],"_job_id":"01a2caf5-139e-7488-97ff-1739b345dade","_siblings":1,"_created_at":1798701388702,"_deadline_at":1798787788702,"_wishes":{"workspace":"22afa996-946f-541b-82d8-cf14d9745fa6","item":"4b2009e2-3a1c-5c8c-a22e-a80b9e160557","tables":[{"name":"orders"}]}}');
INSERT INTO public.tasks VALUES ('01a2caf5-12c8-79d4-b263-6af942dd4509', 'delivery', 1798701389723, 0);
INSERT INTO public.tasks VALUES ('01a2caf5-132f-7ba1-9f99-542aa5944f87:000000', 'target', 1798701398592, 2862177523427123079);
INSERT INTO public.tasks VALUES ('01a2caf5-1333-75b6-b846-84300196b4f3:000000', 'target', 1798701398601, 5366748619351212393);
INSERT INTO public.tasks VALUES ('01a2caf5-1345-7b78-93ac-667c0825de37:000000', 'target', 1798701398636, 2092118962828879485);
INSERT INTO public.tasks VALUES ('7e6a168b-4304-5d68-83c7-3748c902b0f5@', 'start', 1798701398697, 8097937195481309843);
INSERT INTO public.tasks VALUES ('01a2caf5-1360-76a7-93eb-c43134ab115f:000000', 'target', 1798701389930, 0);
INSERT INTO public.tasks VALUES ('4f884153-7c6e-5a11-9021-43e48afd5af7@', 'poll', 1798701390689, 0);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.job_workspaces
    ADD CONSTRAINT job_workspaces_pkey PRIMARY KEY (job_id, workspace);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.refreshes
    ADD CONSTRAINT refreshes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
CREATE INDEX endpoints_by_age ON public.endpoints USING btree (kept_from);
CREATE INDEX jobs_by_caller ON public.jobs USING btree (caller, id);
CREATE INDEX jobs_by_deadline ON public.jobs USING btree (deadline_at) WHERE (finished_at IS NULL);
CREATE INDEX jobs_by_end ON public.jobs USING btree (finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX jobs_by_key ON public.jobs USING btree (caller, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX jobs_by_status ON public.jobs USING btree (status, id);
CREATE INDEX jobs_by_workspace ON public.job_workspaces USING btree (workspace, job_id);
CREATE INDEX refreshes_by_workspace ON public.refreshes USING btree (workspace, stage, queued_at, id);
CREATE INDEX targets_by_queue ON public.targets USING btree (queue, stage, id) WHERE (queue IS NOT NULL);
CREATE INDEX tasks_by_time ON public.tasks USING btree (kind, due_at);
