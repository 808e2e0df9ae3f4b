unmapped: [{clause: "4(3)", reason: external, note: "«rules-marker-note*»"}]
