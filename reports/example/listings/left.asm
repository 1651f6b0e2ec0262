//.kernel matmul
//.platform TGLLP
//.thread_config numGRF=128, numAcc=2, numSWSB=16
//.options_string ""
//.full_options "-emitLocation -forceAssignRhysicalReg "" -enableStructurizer -noScalarJmp -enablePreemption -noLoadPayload -hasRNEandDenorm -noStitchExternFunc -crossThreadDataAlignment 32 -linker 0 -lscEnableImmOffsFor 196638 -abortonspill -TotalGRFNum 128 -boundsChecking -presched-ctrl 54 -presched-rp 100 -nodpsendreorder -SBIDDepLoc -output -binary -dumpcommonisa -shaderDumpFilter .*(asm|dat|progbin|zeinfo|cos|optimized.*ll)$ -dumpvisa -printHexFloatInAsm -noverifyCISA -waClearHDCWrite -noMaskWA -insertRSDummyMov "
//.instCount 449
//.RA type	GRAPH_COLORING_FF_BC_RA

//.declare BuiltInR0 (0)  rf=r size=32 type=ud align=16 words (r0.0)
//.declare  (1)  rf=r size=32 type=ud align=16 words (r3.0)
//.declare BuiltinA0 (2)  rf=a size=4 type=ud align=1 words (a0.0)
//.declare BuiltinA0Dot2 (3)  rf=a size=4 type=ud align=1 words (a0.2)
//.declare %null (9)  rf=r size=4 type=ud align=16 words
//.declare %local_id_x (12)  rf=r size=4 type=ud align=2 words (r7.4)
//.declare %local_id_y (13)  rf=r size=4 type=ud align=2 words (r7.5)
//.declare %local_size_x (14)  rf=r size=4 type=ud align=2 words (r7.0)
//.declare %local_size_y (15)  rf=r size=4 type=ud align=2 words (r7.1)
//.declare %group_id_x (16)  rf=r size=4 type=ud align=2 words (r0.1)
//.declare %group_id_y (17)  rf=r size=4 type=ud align=2 words (r0.6)
//.declare %group_id_z (18)  rf=r size=4 type=ud align=2 words (r0.7)
//.declare %group_count_x (19)  rf=r size=4 type=ud align=2 words (r7.2)
//.declare %group_count_y (20)  rf=r size=4 type=ud align=2 words (r7.3)
//.declare %tsc (21)  rf=r size=20 type=ud align=2 words
//.declare %arg (22)  rf=r size=0 type=ud align=16 words (r26.0)
//.declare %retval (23)  rf=r size=0 type=ud align=16 words (r26.0) Output
//.declare %sp (24)  rf=r size=8 type=uq align=16 words (r125.3)
//.declare %fp (25)  rf=r size=8 type=uq align=16 words (r125.2)
//.declare %sr0 (26)  rf=r size=16 type=ud align=2 words
//.declare %cr0 (27)  rf=r size=12 type=ud align=2 words
//.declare %ce0 (28)  rf=r size=4 type=ud align=2 words
//.declare %dbg0 (29)  rf=r size=8 type=ud align=2 words
//.declare implBufPtr (31)  rf=r size=8 type=uq align=16 words (r126.0)
//.declare localIdBufPtr (32)  rf=r size=8 type=uq align=16 words (r126.3)
//.declare %msg0 (33)  rf=r size=12 type=ud align=2 words
//.declare V0033 (41)  rf=r size=32 type=d alias=+0 align=16 words (r3.0)
//.declare V0034 (42)  rf=r size=4 type=d align=2 words (r5.6)
//.declare V0036 (44)  rf=r size=32 type=d alias=+0 align=16 words (r3.0)
//.declare V0037 (45)  rf=r size=32 type=d align=16 words (r4.0)
//.declare V0038 (46)  rf=r size=12 type=d align=2 words (r6.5)
//.declare V0039 (47)  rf=r size=32 type=w align=16 words (r1.0)
//.declare V0040 (48)  rf=r size=32 type=w align=16 words (r2.0)
//.declare V0041 (49)  rf=r size=32 type=w align=16 words (r3.0)
//.declare V0042 (50)  rf=r size=8 type=uq align=4 words (r6.0)
//.declare V0043 (51)  rf=r size=4 type=d align=2 words (r6.2)
//.declare V0044 (52)  rf=r size=4 type=d align=2 words (r6.3)
//.declare V0045 (53)  rf=r size=4 type=d align=2 words (r6.4)
//.declare V0046 (54)  rf=r size=4 type=d align=2 words (r2.1)
//.declare V0047 (55)  rf=r size=64 type=d align=16 words (r104.0)
//.declare V0048 (56)  rf=r size=32 type=uw alias=V0039+0 align=16 words (r1.0)
//.declare V0049 (57)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0050 (58)  rf=r size=64 type=d align=16 words (r108.0)
//.declare V0051 (59)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0052 (60)  rf=r size=4 type=d align=16 words (r2.0)
//.declare V0053 (61)  rf=r size=4 type=d align=2 words (r2.1)
//.declare V0054 (62)  rf=r size=4 type=d align=16 words (r2.0)
//.declare V0055 (63)  rf=r size=4 type=d align=2 words (r2.1)
//.declare V0056 (64)  rf=r size=4 type=d align=16 words (r2.0)
//.declare V0057 (65)  rf=r size=4 type=d align=2 words (r2.1)
//.declare V0058 (66)  rf=r size=4 type=d align=16 words (r2.0)
//.declare V0059 (67)  rf=r size=4 type=d align=2 words (r2.1)
//.declare V0060 (68)  rf=r size=4 type=d align=16 words (r2.0)
//.declare V0061 (69)  rf=r size=4 type=d align=2 words (r2.1)
//.declare V0062 (70)  rf=r size=4 type=d align=16 words (r2.0)
//.declare V0063 (71)  rf=r size=4 type=d align=2 words (r5.2)
//.declare V0064 (72)  rf=r size=4 type=d align=16 words (r2.0)
//.declare V0065 (73)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0066 (74)  rf=r size=4 type=d align=16 words (r2.0)
//.declare P01 (75)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare V0067 (76)  rf=r size=256 type=f align=16 words (r96.0)
//.declare V0068 (77)  rf=r size=16 type=f align=16 words (r7.0)
//.declare V0069 (78)  rf=r size=256 type=f align=16 words (r88.0)
//.declare V0071 (80)  rf=r size=256 type=f align=16 words (r80.0)
//.declare V0073 (82)  rf=r size=256 type=f align=16 words (r72.0)
//.declare V0075 (84)  rf=r size=256 type=f align=16 words (r64.0)
//.declare V0077 (86)  rf=r size=256 type=f align=16 words (r56.0)
//.declare V0079 (88)  rf=r size=256 type=f align=16 words (r48.0)
//.declare V0081 (90)  rf=r size=256 type=f align=16 words (r40.0)
//.declare V0083 (92)  rf=r size=64 type=d align=16 words (r106.0)
//.declare V0084 (93)  rf=r size=64 type=ud alias=V0083+0 align=16 words (r106.0)
//.declare V0085 (94)  rf=r size=64 type=d align=16 words (r2.0)
//.declare V0086 (95)  rf=r size=64 type=ud alias=V0085+0 align=16 words (r2.0)
//.declare V0087 (96)  rf=r size=64 type=d align=16 words (r2.0)
//.declare V0088 (97)  rf=r size=64 type=ud alias=V0087+0 align=16 words (r2.0)
//.declare V0089 (98)  rf=r size=64 type=d align=16 words (r2.0)
//.declare V0090 (99)  rf=r size=64 type=ud alias=V0089+0 align=16 words (r2.0)
//.declare V0091 (100)  rf=r size=64 type=d align=16 words (r2.0)
//.declare V0092 (101)  rf=r size=64 type=ud alias=V0091+0 align=16 words (r2.0)
//.declare V0093 (102)  rf=r size=64 type=d align=16 words (r2.0)
//.declare V0094 (103)  rf=r size=64 type=ud alias=V0093+0 align=16 words (r2.0)
//.declare V0095 (104)  rf=r size=64 type=d align=16 words (r118.0)
//.declare V0096 (105)  rf=r size=64 type=ud alias=V0095+0 align=16 words (r118.0)
//.declare V0097 (106)  rf=r size=64 type=d align=16 words (r116.0)
//.declare V0098 (107)  rf=r size=64 type=ud alias=V0097+0 align=16 words (r116.0)
//.declare V0099 (108)  rf=r size=16 type=f align=16 words (r7.0)
//.declare V0107 (116)  rf=r size=4 type=d align=2 words (r2.1)
//.declare V0108 (117)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0109 (118)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0110 (119)  rf=r size=64 type=ud alias=V0109+0 align=16 words (r8.0)
//.declare V0111 (120)  rf=r size=256 type=f align=16 words (r8.0)
//.declare V0112 (121)  rf=r size=4 type=d align=2 words (r5.2)
//.declare V0113 (122)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0114 (123)  rf=r size=64 type=ud alias=V0113+0 align=16 words (r8.0)
//.declare V0115 (124)  rf=r size=256 type=f align=16 words (r8.0)
//.declare V0116 (125)  rf=r size=4 type=d align=2 words (r5.3)
//.declare V0117 (126)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0118 (127)  rf=r size=64 type=ud alias=V0117+0 align=16 words (r8.0)
//.declare V0119 (128)  rf=r size=256 type=f align=16 words (r8.0)
//.declare V0120 (129)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0121 (130)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0122 (131)  rf=r size=64 type=ud alias=V0121+0 align=16 words (r8.0)
//.declare V0123 (132)  rf=r size=256 type=f align=16 words (r8.0)
//.declare V0124 (133)  rf=r size=4 type=d align=2 words (r5.2)
//.declare V0125 (134)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0126 (135)  rf=r size=64 type=ud alias=V0125+0 align=16 words (r8.0)
//.declare V0127 (136)  rf=r size=256 type=f align=16 words (r8.0)
//.declare V0128 (137)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0129 (138)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0130 (139)  rf=r size=64 type=ud alias=V0129+0 align=16 words (r8.0)
//.declare V0131 (140)  rf=r size=256 type=f align=16 words (r8.0)
//.declare V0132 (141)  rf=r size=4 type=d align=2 words (r5.2)
//.declare V0133 (142)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0134 (143)  rf=r size=64 type=ud alias=V0133+0 align=16 words (r8.0)
//.declare V0135 (144)  rf=r size=256 type=f align=16 words (r8.0)
//.declare V0136 (145)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0137 (146)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0138 (147)  rf=r size=64 type=ud alias=V0137+0 align=16 words (r8.0)
//.declare V0139 (148)  rf=r size=256 type=f align=16 words (r8.0)
//.declare  (149)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0140 (150)  rf=r size=4 type=d align=2 words (r5.1)
//.declare P02 (151)  rf=f16  size=2 type=uw align=1 words (f1.0)
//.declare V0141 (152)  rf=r size=4 type=d align=2 words (r2.4)
//.declare V0142 (153)  rf=r size=4 type=d align=2 words (r2.3)
//.declare V0143 (154)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0144 (155)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0145 (156)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0146 (157)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0147 (158)  rf=r size=64 type=ud alias=V0146+0 align=16 words (r8.0)
//.declare V0148 (159)  rf=r size=256 type=f align=16 words (r32.0)
//.declare V0149 (160)  rf=r size=4 type=d align=2 words (r5.2)
//.declare V0150 (161)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0151 (162)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0152 (163)  rf=r size=64 type=ud alias=V0151+0 align=16 words (r8.0)
//.declare V0153 (164)  rf=r size=256 type=f align=16 words (r24.0)
//.declare V0154 (165)  rf=r size=4 type=d align=2 words (r5.2)
//.declare V0155 (166)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0156 (167)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0157 (168)  rf=r size=64 type=ud alias=V0156+0 align=16 words (r8.0)
//.declare V0158 (169)  rf=r size=256 type=f align=16 words (r16.0)
//.declare V0159 (170)  rf=r size=4 type=d align=2 words (r5.1)
//.declare V0160 (171)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0161 (172)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0162 (173)  rf=r size=64 type=ud alias=V0161+0 align=16 words (r8.0)
//.declare V0163 (174)  rf=r size=256 type=f align=16 words (r8.0)
//.declare V0164 (175)  rf=r size=4 type=d align=2 words (r2.2)
//.declare V0165 (176)  rf=r size=4 type=ud alias=V0164+0 align=2 words (r2.2)
//.declare V0166 (177)  rf=r size=16 type=f align=16 words (r4.0)
//.declare  (180)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0173 (185)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0174 (186)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0175 (187)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0176 (188)  rf=r size=64 type=f align=16 words (r42.0)
//.declare V0177 (189)  rf=r size=64 type=f align=16 words (r40.0)
//.declare V0178 (190)  rf=r size=64 type=f align=16 words (r46.0)
//.declare V0179 (191)  rf=r size=64 type=f align=16 words (r44.0)
//.declare V0180 (192)  rf=r size=64 type=f align=16 words (r42.0)
//.declare V0181 (193)  rf=r size=64 type=f align=16 words (r40.0)
//.declare V0182 (194)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0183 (195)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0184 (196)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0189 (201)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0190 (202)  rf=r size=4 type=ud alias=V0189+0 align=16 words (r7.0)
//.declare V0191 (203)  rf=r size=16 type=f align=16 words (r4.0)
//.declare  (205)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0197 (210)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0198 (211)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0199 (212)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0200 (213)  rf=r size=64 type=f align=16 words (r50.0)
//.declare V0201 (214)  rf=r size=64 type=f align=16 words (r48.0)
//.declare V0202 (215)  rf=r size=64 type=f align=16 words (r54.0)
//.declare V0203 (216)  rf=r size=64 type=f align=16 words (r52.0)
//.declare V0204 (217)  rf=r size=64 type=f align=16 words (r50.0)
//.declare V0205 (218)  rf=r size=64 type=f align=16 words (r48.0)
//.declare V0206 (219)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0207 (220)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0208 (221)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0213 (226)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0214 (227)  rf=r size=4 type=ud alias=V0213+0 align=16 words (r7.0)
//.declare V0215 (228)  rf=r size=16 type=f align=16 words (r4.0)
//.declare  (230)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0221 (235)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0222 (236)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0223 (237)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0224 (238)  rf=r size=64 type=f align=16 words (r58.0)
//.declare V0225 (239)  rf=r size=64 type=f align=16 words (r56.0)
//.declare V0226 (240)  rf=r size=64 type=f align=16 words (r62.0)
//.declare V0227 (241)  rf=r size=64 type=f align=16 words (r60.0)
//.declare V0228 (242)  rf=r size=64 type=f align=16 words (r58.0)
//.declare V0229 (243)  rf=r size=64 type=f align=16 words (r56.0)
//.declare V0230 (244)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0231 (245)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0232 (246)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0237 (251)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0238 (252)  rf=r size=4 type=ud alias=V0237+0 align=16 words (r7.0)
//.declare V0239 (253)  rf=r size=16 type=f align=16 words (r4.0)
//.declare  (255)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0245 (260)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0246 (261)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0247 (262)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0248 (263)  rf=r size=64 type=f align=16 words (r66.0)
//.declare V0249 (264)  rf=r size=64 type=f align=16 words (r64.0)
//.declare V0250 (265)  rf=r size=64 type=f align=16 words (r70.0)
//.declare V0251 (266)  rf=r size=64 type=f align=16 words (r68.0)
//.declare V0252 (267)  rf=r size=64 type=f align=16 words (r66.0)
//.declare V0253 (268)  rf=r size=64 type=f align=16 words (r64.0)
//.declare V0254 (269)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0255 (270)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0256 (271)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0261 (276)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0262 (277)  rf=r size=4 type=ud alias=V0261+0 align=16 words (r7.0)
//.declare V0263 (278)  rf=r size=16 type=f align=16 words (r4.0)
//.declare  (280)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0269 (285)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0270 (286)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0271 (287)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0272 (288)  rf=r size=64 type=f align=16 words (r74.0)
//.declare V0273 (289)  rf=r size=64 type=f align=16 words (r72.0)
//.declare V0274 (290)  rf=r size=64 type=f align=16 words (r78.0)
//.declare V0275 (291)  rf=r size=64 type=f align=16 words (r76.0)
//.declare V0276 (292)  rf=r size=64 type=f align=16 words (r74.0)
//.declare V0277 (293)  rf=r size=64 type=f align=16 words (r72.0)
//.declare V0278 (294)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0279 (295)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0280 (296)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0285 (301)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0286 (302)  rf=r size=4 type=ud alias=V0285+0 align=16 words (r7.0)
//.declare V0287 (303)  rf=r size=16 type=f align=16 words (r4.0)
//.declare  (305)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0293 (310)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0294 (311)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0295 (312)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0296 (313)  rf=r size=64 type=f align=16 words (r82.0)
//.declare V0297 (314)  rf=r size=64 type=f align=16 words (r80.0)
//.declare V0298 (315)  rf=r size=64 type=f align=16 words (r86.0)
//.declare V0299 (316)  rf=r size=64 type=f align=16 words (r84.0)
//.declare V0300 (317)  rf=r size=64 type=f align=16 words (r82.0)
//.declare V0301 (318)  rf=r size=64 type=f align=16 words (r80.0)
//.declare V0302 (319)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0303 (320)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0304 (321)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0309 (326)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0310 (327)  rf=r size=4 type=ud alias=V0309+0 align=16 words (r7.0)
//.declare V0311 (328)  rf=r size=16 type=f align=16 words (r4.0)
//.declare  (330)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0317 (335)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0318 (336)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0319 (337)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0320 (338)  rf=r size=64 type=f align=16 words (r90.0)
//.declare V0321 (339)  rf=r size=64 type=f align=16 words (r88.0)
//.declare V0322 (340)  rf=r size=64 type=f align=16 words (r94.0)
//.declare V0323 (341)  rf=r size=64 type=f align=16 words (r92.0)
//.declare V0324 (342)  rf=r size=64 type=f align=16 words (r90.0)
//.declare V0325 (343)  rf=r size=64 type=f align=16 words (r88.0)
//.declare V0326 (344)  rf=r size=64 type=f align=16 words (r114.0)
//.declare V0327 (345)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0328 (346)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0333 (351)  rf=r size=4 type=d align=16 words (r7.0)
//.declare V0334 (352)  rf=r size=4 type=ud alias=V0333+0 align=16 words (r7.0)
//.declare V0335 (353)  rf=r size=16 type=f align=16 words (r4.0)
//.declare  (355)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare V0341 (360)  rf=r size=64 type=f align=16 words (r32.0)
//.declare V0342 (361)  rf=r size=64 type=f align=16 words (r110.0)
//.declare V0343 (362)  rf=r size=64 type=f align=16 words (r112.0)
//.declare V0344 (363)  rf=r size=64 type=f align=16 words (r36.0)
//.declare V0345 (364)  rf=r size=64 type=f align=16 words (r34.0)
//.declare V0346 (365)  rf=r size=64 type=f align=16 words (r32.0)
//.declare V0347 (366)  rf=r size=64 type=f align=16 words (r24.0)
//.declare V0348 (367)  rf=r size=64 type=f align=16 words (r28.0)
//.declare V0349 (368)  rf=r size=64 type=f align=16 words (r26.0)
//.declare V0350 (369)  rf=r size=64 type=f align=16 words (r16.0)
//.declare V0351 (370)  rf=r size=64 type=f align=16 words (r18.0)
//.declare V0352 (371)  rf=r size=64 type=f align=16 words (r20.0)
//.declare P03 (376)  rf=f16  size=2 type=uw align=1 words (f0.1)
//.declare  (377)  rf=r size=32 type=ud align=16 words (r7.0)
//.declare P04 (378)  rf=f16  size=2 type=uw align=1 words (f1.1)
//.declare V0357 (379)  rf=r size=64 type=d align=16 words (r8.0)
//.declare V0358 (380)  rf=r size=64 type=ud alias=V0357+0 align=16 words (r8.0)
//.declare V0359 (381)  rf=r size=64 type=d align=16 words (r10.0)
//.declare V0360 (382)  rf=r size=64 type=ud alias=V0359+0 align=16 words (r10.0)
//.declare V0361 (383)  rf=r size=64 type=d align=16 words (r12.0)
//.declare V0362 (384)  rf=r size=64 type=ud alias=V0361+0 align=16 words (r12.0)
//.declare V0363 (385)  rf=r size=64 type=d align=16 words (r20.0)
//.declare V0364 (386)  rf=r size=64 type=ud alias=V0363+0 align=16 words (r20.0)
//.declare V0365 (387)  rf=r size=64 type=d align=16 words (r18.0)
//.declare V0366 (388)  rf=r size=64 type=ud alias=V0365+0 align=16 words (r18.0)
//.declare V0367 (389)  rf=r size=64 type=d align=16 words (r16.0)
//.declare V0368 (390)  rf=r size=64 type=ud alias=V0367+0 align=16 words (r16.0)
//.declare V0369 (391)  rf=r size=64 type=d align=16 words (r14.0)
//.declare V0370 (392)  rf=r size=64 type=ud alias=V0369+0 align=16 words (r14.0)
//.declare V0371 (393)  rf=r size=64 type=d align=16 words (r4.0)
//.declare V0372 (394)  rf=r size=64 type=ud alias=V0371+0 align=16 words (r4.0)
//.declare V0373 (395)  rf=r size=8 type=uq align=4 words (r5.0)
//.declare V0374 (396)  rf=r size=8 type=uq align=4 words (r5.1)
//.declare V0375 (397)  rf=r size=8 type=uq align=4 words (r5.2)
//.declare  (398)  rf=r size=32 type=ud align=16 words (r112.0)
//.declare  (399)  rf=r size=32 type=ud align=16 words (r4.0)
//.declare  (400)  rf=r size=32 type=ud align=16 words (r4.0)
//.declare  (401)  rf=r size=4 type=ud align=16 words (r2.0) Input_Output
//.declare  (402)  rf=r size=8 type=ud align=16 words (r6.0) Input_Output
//.declare  (482)  rf=r size=64 type=d align=16 words (r16.0)
//.declare  (483)  rf=r size=64 type=d align=16 words (r16.0)
//.declare  (484)  rf=r size=64 type=d align=16 words (r16.0)
//.declare  (485)  rf=r size=64 type=d align=16 words (r16.0)
//.declare  (486)  rf=r size=64 type=d align=16 words (r16.0)
//.declare  (487)  rf=r size=4 type=d align=2 words (r5.0)
//.declare  (488)  rf=r size=4 type=d align=16 words (r5.0)
//.declare  (489)  rf=r size=4 type=d align=2 words (r4.7)
//.declare  (490)  rf=r size=4 type=d align=16 words (r4.0)
//.declare  (491)  rf=r size=4 type=d align=2 words (r4.6)
//.declare  (492)  rf=r size=4 type=d align=16 words (r7.0)
//.declare  (493)  rf=r size=4 type=d align=2 words (r4.5)
//.declare  (494)  rf=r size=4 type=d align=16 words (r7.0)
//.declare  (495)  rf=r size=4 type=d align=2 words (r4.4)
//.declare  (496)  rf=r size=4 type=d align=16 words (r7.0)
//.declare  (497)  rf=r size=4 type=d align=2 words (r2.7)
//.declare  (498)  rf=r size=4 type=d align=16 words (r7.0)
//.declare  (499)  rf=r size=4 type=d align=2 words (r2.6)
//.declare  (500)  rf=r size=4 type=d align=16 words (r7.0)
//.declare  (501)  rf=r size=4 type=d align=2 words (r2.5)
//.declare  (502)  rf=r size=4 type=d align=16 words (r7.0)
//.declare  (519)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (520)  rf=r size=2 type=uw align=1 words (r2.0)
//.declare  (521)  rf=r size=2 type=uw align=1 words (r2.0)
//.declare  (522)  rf=r size=2 type=uw align=1 words (r2.0)
//.declare  (523)  rf=r size=2 type=uw align=1 words (r2.0)
//.declare  (524)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (525)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (526)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (527)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (528)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (529)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (530)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (531)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (532)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (533)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (534)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (535)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (536)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (537)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (538)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (539)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (540)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (541)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (542)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (543)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (544)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (545)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (546)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (547)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (548)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (549)  rf=r size=8 type=w align=1 words (r0.0)
//.declare  (550)  rf=f16  size=2 type=uw align=1 words (f0.0)
//.declare  (551)  rf=r size=8 type=w align=1 words (r0.0)

// .inputs
// +----------+----------+--------+----------+------------+
// | id       | type     |  bytes | at       | class      |
// +----------+----------+--------+----------+------------+
// | V0039    | :w x 16  |     32 | r1       | general    |
// | V0040    | :w x 16  |     32 | r2       | general    |
// | V0041    | :w x 16  |     32 | r3       | general    |
// | V0037    | :d x 8   |     32 | r4       | general    |
// | V0373    | :uq      |      8 | r5       | general    |
// | V0374    | :uq      |      8 | r5+8     | general    |
// | V0375    | :uq      |      8 | r5+16    | general    |
// | V0034    | :d       |      4 | r5+24    | general    |
// | V0042    | :uq      |      8 | r6       | general    |
// | V0043    | :d       |      4 | r6+8     | general    |
// | V0044    | :d       |      4 | r6+12    | general    |
// | V0045    | :d       |      4 | r6+16    | general    |
// | V0038    | :d x 3   |     12 | r6+20    | general    |
// +----------+----------+--------+----------+------------+


// B000: Preds:{},  Succs:{B001, B002}
_main:
(W)     mov (8|M0)               r3.0<1>:ud    r0.0<1;1,0>:ud                                        // $1
(W)     or (1|M0)                cr0.0<1>:ud   cr0.0<0;1,0>:ud   0x4C0:uw              {@1}          // $1
// File: matmul.cl
// Line 11: int col = get_global_id(0);
(W)     shl (1|M0)               r2.1<1>:d     r3.1<0;1,0>:d     4:w               {Compacted,@1}    // $2
// Line 10: int lane = get_local_id(0);
        mov (16|M0)              r104.0<1>:d   r1.0<16;16,1>:uw                                      // $3
// Line 12: int row = get_group_id(1) * ROWS;
(W)     shl (1|M0)               r5.1<1>:d     r3.6<0;1,0>:d     3:w                                 // $6
// Line 11: int col = get_global_id(0);
        add (16|M0)              r8.0<1>:d     r2.1<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,@2}     // $4
// Line 38: for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
(W)     add (1|M0)               r2.1<1>:d     r5.1<0;1,0>:d     1:w               {Compacted,@2}    // $8
(W)     mul (1|M0)               acc0.0<1>:d   r5.1<0;1,0>:d     r5.12<0;1,0>:uw                     // $7
(W)     mach (1|M0)              r5.0<1>:d     r5.1<0;1,0>:d     r5.6<0;1,0>:d                       // $8
(W)     mul (1|M0)               acc0.0<1>:d   r2.1<0;1,0>:d     r5.12<0;1,0>:uw  {@3}               // $9
// Line 11: int col = get_global_id(0);
        add (16|M0)              r108.0<1>:d   r8.0<8;8,1>:d     r4.0<0;1,0>:d    {Compacted,@5}     // $5
// Line 38: for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
(W)     mach (1|M0)              r4.0<1>:d     r2.1<0;1,0>:d     r5.6<0;1,0>:d                       // $10
(W)     add (1|M0)               r2.1<1>:d     r5.1<0;1,0>:d     2:w               {Compacted}       // $10
(W)     add (1|M0)               r5.2<1>:d     r5.1<0;1,0>:d     6:w                                 // $18
(W)     mul (1|M0)               acc0.0<1>:d   r2.1<0;1,0>:d     r5.12<0;1,0>:uw  {@2}               // $11
(W)     mach (1|M0)              r7.0<1>:d     r2.1<0;1,0>:d     r5.6<0;1,0>:d                       // $12
(W)     add (1|M0)               r2.1<1>:d     r5.1<0;1,0>:d     3:w               {Compacted}       // $12
(W)     mov (1|M0)               r4.6<1>:f     r7.0<0;1,0>:f                    {Compacted,@2}       // $12
(W)     mul (1|M0)               acc0.0<1>:d   r2.1<0;1,0>:d     r5.12<0;1,0>:uw  {@2}               // $13
(W)     mach (1|M0)              r7.0<1>:d     r2.1<0;1,0>:d     r5.6<0;1,0>:d                       // $14
(W)     add (1|M0)               r2.1<1>:d     r5.1<0;1,0>:d     4:w               {Compacted}       // $14
(W)     mov (1|M0)               r4.5<1>:f     r7.0<0;1,0>:f                    {Compacted,@2}       // $14
(W)     mul (1|M0)               acc0.0<1>:d   r2.1<0;1,0>:d     r5.12<0;1,0>:uw  {@2}               // $15
(W)     mach (1|M0)              r7.0<1>:d     r2.1<0;1,0>:d     r5.6<0;1,0>:d                       // $16
(W)     add (1|M0)               r2.1<1>:d     r5.1<0;1,0>:d     5:w               {Compacted}       // $16
(W)     mov (1|M0)               r4.4<1>:f     r7.0<0;1,0>:f                    {Compacted,@2}       // $16
(W)     mul (1|M0)               acc0.0<1>:d   r2.1<0;1,0>:d     r5.12<0;1,0>:uw  {@2}               // $17
(W)     mach (1|M0)              r7.0<1>:d     r2.1<0;1,0>:d     r5.6<0;1,0>:d                       // $18
(W)     add (1|M0)               r5.1<1>:d     r5.1<0;1,0>:d     7:w               {Compacted}       // $20
(W)     mul (1|M0)               acc0.0<1>:d   r5.2<0;1,0>:d     r5.12<0;1,0>:uw                     // $19
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
(W)     cmp (16|M0)   (gt)f0.0   null<1>:d     r5.6<0;1,0>:d     0:w                                 // $22
// Line 38: for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
(W)     mov (1|M0)               r2.7<1>:f     r7.0<0;1,0>:f                    {Compacted,@4}       // $18
(W)     mach (1|M0)              r7.0<1>:d     r5.2<0;1,0>:d     r5.6<0;1,0>:d                       // $20
(W)     mul (1|M0)               acc0.0<1>:d   r5.1<0;1,0>:d     r5.12<0;1,0>:uw  {@5}               // $21
(W)     mov (1|M0)               r2.6<1>:f     r7.0<0;1,0>:f                    {Compacted,@2}       // $20
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
(W)     mach (1|M0)              r7.0<1>:d     r5.1<0;1,0>:d     r5.6<0;1,0>:d                       // $22
// Line 38: for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
(W)     mov (1|M0)               r4.7<1>:f     r4.0<0;1,0>:f                    {Compacted}          // $10
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
(W)     mov (1|M0)               r2.5<1>:f     r7.0<0;1,0>:f                    {Compacted,@2}       // $22
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $23
(~f0.0) if (16|M0)                           _0_013            _matmul_k0_0_cf                       // $23
// B001: [inDivergent],  Preds:{B000},  Succs:{B007}
_0_014:
(W)     mov (4|M0)               r7.0<1>:f     0x0:f                                                 // $25
        mov (16|M0)              r96.0<1>:f    r7.0<0;1,0>:f                    {Compacted,@1}       // $33
        mov (16|M0)              r98.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $34
        mov (16|M0)              r100.0<1>:f   r7.2<0;1,0>:f                    {Compacted}          // $35
        mov (16|M0)              r102.0<1>:f   r7.3<0;1,0>:f                    {Compacted}          // $36
        mov (16|M0)              r88.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $37
        mov (16|M0)              r90.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $38
        mov (16|M0)              r92.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $39
        mov (16|M0)              r94.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $40
        mov (16|M0)              r80.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $41
        mov (16|M0)              r82.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $42
        mov (16|M0)              r84.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $43
        mov (16|M0)              r86.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $44
        mov (16|M0)              r72.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $45
        mov (16|M0)              r74.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $46
        mov (16|M0)              r76.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $47
        mov (16|M0)              r78.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $48
        mov (16|M0)              r64.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $49
        mov (16|M0)              r66.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $50
        mov (16|M0)              r68.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $51
        mov (16|M0)              r70.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $52
        mov (16|M0)              r56.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $53
        mov (16|M0)              r58.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $54
        mov (16|M0)              r60.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $55
        mov (16|M0)              r62.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $56
        mov (16|M0)              r48.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $57
        mov (16|M0)              r50.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $58
        mov (16|M0)              r52.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $59
        mov (16|M0)              r54.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $60
        mov (16|M0)              r40.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $61
        mov (16|M0)              r42.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $62
        mov (16|M0)              r44.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $63
        mov (16|M0)              r46.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $64
        else (16|M0)                         _matmul_k0_0_cf   _matmul_k0_0_cf                       // $23
// B002: [inDivergent],  Preds:{B000},  Succs:{B003}
_0_013:
        shl (16|M0)              r106.0<1>:d   r104.0<8;8,1>:d   4:w               {Compacted}       // $67
(W)     mov (4|M0)               r7.0<1>:f     0x0:f                                                 // $75
        add (16|M0)              r118.0<1>:d   r106.0<8;8,1>:d   1536:w               {Compacted,@2} // $73
        add (16|M0)              r116.0<1>:d   r106.0<8;8,1>:d   1792:w               {Compacted}    // $74
        mov (16|M0)              r96.0<1>:f    r7.0<0;1,0>:f                    {Compacted,@3}       // $83
        mov (16|M0)              r98.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $84
        mov (16|M0)              r100.0<1>:f   r7.2<0;1,0>:f                    {Compacted}          // $85
        mov (16|M0)              r102.0<1>:f   r7.3<0;1,0>:f                    {Compacted}          // $86
        mov (16|M0)              r88.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $87
        mov (16|M0)              r90.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $88
        mov (16|M0)              r92.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $89
        mov (16|M0)              r94.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $90
        mov (16|M0)              r80.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $91
        mov (16|M0)              r82.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $92
        mov (16|M0)              r84.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $93
        mov (16|M0)              r86.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $94
        mov (16|M0)              r72.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $95
        mov (16|M0)              r74.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $96
        mov (16|M0)              r76.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $97
        mov (16|M0)              r78.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $98
        mov (16|M0)              r64.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $99
        mov (16|M0)              r66.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $100
        mov (16|M0)              r68.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $101
        mov (16|M0)              r70.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $102
        mov (16|M0)              r56.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $103
        mov (16|M0)              r58.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $104
        mov (16|M0)              r60.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $105
        mov (16|M0)              r62.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $106
        mov (16|M0)              r48.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $107
        mov (16|M0)              r50.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $108
        mov (16|M0)              r52.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $109
        mov (16|M0)              r54.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $110
        mov (16|M0)              r40.0<1>:f    r7.0<0;1,0>:f                    {Compacted}          // $111
        mov (16|M0)              r42.0<1>:f    r7.1<0;1,0>:f                    {Compacted}          // $112
        mov (16|M0)              r44.0<1>:f    r7.2<0;1,0>:f                    {Compacted}          // $113
        mov (16|M0)              r46.0<1>:f    r7.3<0;1,0>:f                    {Compacted}          // $114
(W)     mov (1|M0)               r2.1<1>:f     0x0:f                               {Compacted}       //  (0x00000000:f); $115
// B003: [NoMaskWA],  [inDivergent],  Preds:{B006, B002},  Succs:{B004, B006}
_0_016:
// Line 18: for (int r = 0; r < ROWS; r++) tile[r * 16 + lane] = a[(row + r) * n4 + k0 + lane];
(W)     mov (1|M0)               r6.0<1>:uw    f0.0<0;1,0>:uw                   {Compacted}          // $117
(W)     mov (1|M0)               f0.0<1>:uw    0x0:uw                                                // $117
        cmp (16|M0)   (eq)f0.0   null<1>:uw    r2.0<0;1,0>:uw    r2.0<0;1,0>:uw                      // $117
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
        add (16|M0)              r16.0<1>:d    r106.0<8;8,1>:d   256:w               {Compacted}     // $68
// Line 18: for (int r = 0; r < ROWS; r++) tile[r * 16 + lane] = a[(row + r) * n4 + k0 + lane];
(W&f0.0.any16h) add (1|M0)       r5.1<1>:d     r5.0<0;1,0>:d     r2.1<0;1,0>:d    {@5}               // $117
(W&f0.0.any16h) add (1|M0)       r5.2<1>:d     r4.7<0;1,0>:d     r2.1<0;1,0>:d                       // $124
        sync.nop                             null                             {Compacted,$0.src}     // $118
        add (16|M0)              r8.0<1>:d     r5.1<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,@2}     // $118
(W&f0.0.any16h) add (1|M0)       r5.3<1>:d     r4.6<0;1,0>:d     r2.1<0;1,0>:d                       // $131
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $119
(W&f0.0.any16h) add (1|M0)       r5.1<1>:d     r4.5<0;1,0>:d     r2.1<0;1,0>:d                       // $138
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.2<0;1,0>:d    {Compacted,@2}     // $120
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805000           {@1,$1} // wr:2+0, rd:8; untyped surface read with xyzw // $122
        send.dc1 (16|M0)         null     r106    r8      0x200            0x040250FE           {$1} // wr:2+8, rd:0; untyped surface write with xyzw // $123
        sync.nop                             null                             {Compacted,$1.src}     // $125
        add (16|M0)              r8.0<1>:d     r5.2<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,@6}     // $125
(W&f0.0.any16h) add (1|M0)       r5.2<1>:d     r4.4<0;1,0>:d     r2.1<0;1,0>:d                       // $145
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $126
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.2<0;1,0>:d    {Compacted,@1}     // $127
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805000           {@1,$2} // wr:2+0, rd:8; untyped surface read with xyzw // $129
        send.dc1 (16|M0)         null     r16     r8      0x200            0x040250FE           {$2} // wr:2+8, rd:0; untyped surface write with xyzw // $130
        sync.nop                             null                             {Compacted,$2.src}     // $132
        add (16|M0)              r8.0<1>:d     r5.3<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,@7}     // $132
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
        add (16|M0)              r16.0<1>:d    r106.0<8;8,1>:d   512:w               {Compacted}     // $69
// Line 18: for (int r = 0; r < ROWS; r++) tile[r * 16 + lane] = a[(row + r) * n4 + k0 + lane];
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $133
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.2<0;1,0>:d    {Compacted,@1}     // $134
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805000           {@1,$3} // wr:2+0, rd:8; untyped surface read with xyzw // $136
        send.dc1 (16|M0)         null     r16     r8      0x200            0x040250FE           {@3,$3} // wr:2+8, rd:0; untyped surface write with xyzw // $137
        sync.nop                             null                             {Compacted,$3.src}     // $139
        add (16|M0)              r8.0<1>:d     r5.1<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,@7}     // $139
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
        add (16|M0)              r16.0<1>:d    r106.0<8;8,1>:d   768:w               {Compacted}     // $70
// Line 18: for (int r = 0; r < ROWS; r++) tile[r * 16 + lane] = a[(row + r) * n4 + k0 + lane];
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $140
(W&f0.0.any16h) add (1|M0)       r5.1<1>:d     r2.7<0;1,0>:d     r2.1<0;1,0>:d                       // $152
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.2<0;1,0>:d    {Compacted,@2}     // $141
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805000           {@1,$4} // wr:2+0, rd:8; untyped surface read with xyzw // $143
        send.dc1 (16|M0)         null     r16     r8      0x200            0x040250FE           {@4,$4} // wr:2+8, rd:0; untyped surface write with xyzw // $144
        add (16|M0)              r8.0<1>:d     r5.2<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,$4.src} // $146
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
        add (16|M0)              r16.0<1>:d    r106.0<8;8,1>:d   1024:w               {Compacted}    // $71
// Line 18: for (int r = 0; r < ROWS; r++) tile[r * 16 + lane] = a[(row + r) * n4 + k0 + lane];
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $147
(W&f0.0.any16h) add (1|M0)       r5.2<1>:d     r2.6<0;1,0>:d     r2.1<0;1,0>:d                       // $159
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.2<0;1,0>:d    {Compacted,@2}     // $148
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805000           {@1,$5} // wr:2+0, rd:8; untyped surface read with xyzw // $150
        send.dc1 (16|M0)         null     r16     r8      0x200            0x040250FE           {@4,$5} // wr:2+8, rd:0; untyped surface write with xyzw // $151
        sync.nop                             null                             {Compacted,$5.src}     // $153
        add (16|M0)              r8.0<1>:d     r5.1<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,@7}     // $153
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
        add (16|M0)              r16.0<1>:d    r106.0<8;8,1>:d   1280:w               {Compacted}    // $72
// Line 18: for (int r = 0; r < ROWS; r++) tile[r * 16 + lane] = a[(row + r) * n4 + k0 + lane];
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $154
(W&f0.0.any16h) add (1|M0)       r5.1<1>:d     r2.5<0;1,0>:d     r2.1<0;1,0>:d                       // $166
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.2<0;1,0>:d    {Compacted,@2}     // $155
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805000           {@1,$6} // wr:2+0, rd:8; untyped surface read with xyzw // $157
        send.dc1 (16|M0)         null     r16     r8      0x200            0x040250FE           {@4,$6} // wr:2+8, rd:0; untyped surface write with xyzw // $158
        sync.nop                             null                             {Compacted,$6.src}     // $160
        add (16|M0)              r8.0<1>:d     r5.2<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,@7}     // $160
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@1}    // $161
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.2<0;1,0>:d    {Compacted,@1}     // $162
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805000           {@1,$7} // wr:2+0, rd:8; untyped surface read with xyzw // $164
        send.dc1 (16|M0)         null     r118    r8      0x200            0x040250FE           {$7} // wr:2+8, rd:0; untyped surface write with xyzw // $165
        sync.nop                             null                             {Compacted,$7.src}     // $167
        add (16|M0)              r8.0<1>:d     r5.1<0;1,0>:d     r104.0<8;8,1>:d  {Compacted,@5}     // $167
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@1}    // $168
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.2<0;1,0>:d    {Compacted,@1}     // $169
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805000           {@1,$8} // wr:2+0, rd:8; untyped surface read with xyzw // $171
        sync.nop                             null                             {Compacted,$8.dst}     // $172
        send.dc1 (16|M0)         null     r116    r8      0x200            0x040250FE           {$0} // wr:2+8, rd:0; untyped surface write with xyzw // $172
// Line 19: barrier(CLK_LOCAL_MEM_FENCE);
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $173
(W&f0.0.any16h) send.dc0 (8|M0)   r7      r3      null    0x0            0x0219E0FE           {$9} // wr:1h+0, rd:1; synchronized SLM fence // $173
// Line 21: for (int k = 0; k < min(16, n4 - k0); k++) {
(W&f0.0.any16h) add (1|M0)       r5.1<1>:d     r5.6<0;1,0>:d     -r2.1<0;1,0>:d                      // $174
(W)     mov (1|M0)               r2.0<1>:uw    f1.0<0;1,0>:uw                   {Compacted}          // $175
(W)     cmp (16|M0)   (gt)f1.0   null<1>:d     r5.1<0;1,0>:d     0:w               {@2}              // $175
(W&~f0.0.any16h) mov (1|M0)      f1.0<1>:uw    r2.0<0;1,0>:uw                   {@2}                 // $176
(W)     mov (1|M0)               f0.0<1>:uw    r6.0<0;1,0>:uw                                        // $176
(W)     mov (8|M0)               null<1>:ud    r7.0<8;8,1>:ud                   {$9.dst}             //  memory fence commit; $176
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w        {@7} // $176
(f1.0)  if (16|M0)                           _0_017            _0_017                                // $176
// B004: [NoMaskWA],  [inDivergent],  Preds:{B003},  Succs:{B005}
_0_018:
(W)     mov (1|M0)               r6.0<1>:uw    f0.0<0;1,0>:uw                   {Compacted}          // $178
(W)     mov (1|M0)               f0.0<1>:uw    0x0:uw                                                // $178
        cmp (16|M0)   (eq)f0.0   null<1>:uw    r2.0<0;1,0>:uw    r2.0<0;1,0>:uw                      // $178
(W)     sel (1|M0)    (lt)f0.0   r2.0<1>:d     r5.1<0;1,0>:d     16:w                                // $178
(W&f0.0.any16h) mov (1|M0)       r2.4<1>:f     r2.0<0;1,0>:f                    {@1}                 // $179
(W&f0.0.any16h) mov (1|M0)       r2.3<1>:f     0x0:f                                                 //  (0x00000000:f); $179
(W)     mov (1|M0)               f0.0<1>:uw    r6.0<0;1,0>:uw                   {@6}                 // 
// B005: [NoMaskWA],  [inDivergent],  Preds:{B005, B004},  Succs:{B006, B005}
_0_019:
// Line 22: int q = k0 + k;
(W)     mov (1|M0)               r6.0<1>:uw    f0.0<0;1,0>:uw                   {Compacted}          // $181
(W)     mov (1|M0)               f0.0<1>:uw    0x0:uw                                                // $181
        cmp (16|M0)   (eq)f0.0   null<1>:uw    r2.0<0;1,0>:uw    r2.0<0;1,0>:uw                      // $181
// Line 21: for (int k = 0; k < min(16, n4 - k0); k++) {
(W)     mov (1|M0)               r2.0<1>:uw    f0.1<0;1,0>:uw                   {Compacted}          // $428
// Line 22: int q = k0 + k;
(W&f0.0.any16h) add (1|M0)       r5.1<1>:d     r2.1<0;1,0>:d     r2.3<0;1,0>:d    {@6}               // $181
// Line 28: float4 x = tile[r * 16 + k];
(W&f0.0.any16h) shl (1|M0)       r2.2<1>:d     r2.3<0;1,0>:d     4:w                                 // $210
// Line 23: float4 b0 = b[(4 * q) * n4 + col];
(W&f0.0.any16h) shl (1|M0)       r5.1<1>:d     r5.1<0;1,0>:d     2:w               {@2}              // $182
// Line 28: float4 x = tile[r * 16 + k];
(W&f0.0.any16h) shr (1|M0)       r7.2<1>:ud    r2.2<0;1,0>:ud    0x4:uw              {@2}            // $212
// Line 23: float4 b0 = b[(4 * q) * n4 + col];
(W&f0.0.any16h) mul (1|M0)       acc0.0<1>:d   r5.1<0;1,0>:d     r5.12<0;1,0>:uw  {@2}               // $183
(W&f0.0.any16h) mach (1|M0)      r7.0<1>:d     r5.1<0;1,0>:d     r5.6<0;1,0>:d                       // $184
// Line 24: float4 b1 = b[(4 * q + 1) * n4 + col];
(W&f0.0.any16h) add (1|M0)       r5.2<1>:d     r5.1<0;1,0>:d     1:w                                 // $189
// Line 23: float4 b0 = b[(4 * q) * n4 + col];
        sync.nop                             null                             {Compacted,$0.src}     // $184
        add (16|M0)              r8.0<1>:d     r7.0<0;1,0>:d     r108.0<8;8,1>:d  {Compacted,@2}     // $184
// Line 24: float4 b1 = b[(4 * q + 1) * n4 + col];
(W&f0.0.any16h) mul (1|M0)       acc0.0<1>:d   r5.2<0;1,0>:d     r5.12<0;1,0>:uw  {@2}               // $190
// Line 23: float4 b0 = b[(4 * q) * n4 + col];
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $185
// Line 24: float4 b1 = b[(4 * q + 1) * n4 + col];
(W&f0.0.any16h) mach (1|M0)      r7.0<1>:d     r5.2<0;1,0>:d     r5.6<0;1,0>:d                       // $191
// Line 23: float4 b0 = b[(4 * q) * n4 + col];
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.3<0;1,0>:d    {Compacted,@2}     // $186
// Line 25: float4 b2 = b[(4 * q + 2) * n4 + col];
(W&f0.0.any16h) add (1|M0)       r5.2<1>:d     r5.1<0;1,0>:d     2:w                                 // $196
// Line 23: float4 b0 = b[(4 * q) * n4 + col];
        send.dc1 (16|M0)         r32      r8      null    0x0            0x04805001           {@2,$10} // wr:2+0, rd:8; untyped surface read with xyzw // $188
// Line 24: float4 b1 = b[(4 * q + 1) * n4 + col];
        sync.nop                             null                             {Compacted,$10.src}    // $191
        add (16|M0)              r8.0<1>:d     r7.0<0;1,0>:d     r108.0<8;8,1>:d  {Compacted,@3}     // $191
// Line 25: float4 b2 = b[(4 * q + 2) * n4 + col];
(W&f0.0.any16h) mul (1|M0)       acc0.0<1>:d   r5.2<0;1,0>:d     r5.12<0;1,0>:uw  {@2}               // $197
// Line 24: float4 b1 = b[(4 * q + 1) * n4 + col];
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $192
// Line 25: float4 b2 = b[(4 * q + 2) * n4 + col];
(W&f0.0.any16h) mach (1|M0)      r7.0<1>:d     r5.2<0;1,0>:d     r5.6<0;1,0>:d                       // $198
// Line 24: float4 b1 = b[(4 * q + 1) * n4 + col];
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.3<0;1,0>:d    {Compacted,@2}     // $193
// Line 26: float4 b3 = b[(4 * q + 3) * n4 + col];
(W&f0.0.any16h) add (1|M0)       r5.1<1>:d     r5.1<0;1,0>:d     3:w                                 // $203
// Line 24: float4 b1 = b[(4 * q + 1) * n4 + col];
        send.dc1 (16|M0)         r24      r8      null    0x0            0x04805001           {@2,$11} // wr:2+0, rd:8; untyped surface read with xyzw // $195
// Line 25: float4 b2 = b[(4 * q + 2) * n4 + col];
        sync.nop                             null                             {Compacted,$11.src}    // $198
        add (16|M0)              r8.0<1>:d     r7.0<0;1,0>:d     r108.0<8;8,1>:d  {Compacted,@3}     // $198
// Line 26: float4 b3 = b[(4 * q + 3) * n4 + col];
(W&f0.0.any16h) mul (1|M0)       acc0.0<1>:d   r5.1<0;1,0>:d     r5.12<0;1,0>:uw  {@2}               // $204
// Line 25: float4 b2 = b[(4 * q + 2) * n4 + col];
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $199
// Line 26: float4 b3 = b[(4 * q + 3) * n4 + col];
(W&f0.0.any16h) mach (1|M0)      r7.0<1>:d     r5.1<0;1,0>:d     r5.6<0;1,0>:d                       // $205
// Line 25: float4 b2 = b[(4 * q + 2) * n4 + col];
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.3<0;1,0>:d    {Compacted,@2}     // $200
// Line 28: float4 x = tile[r * 16 + k];
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $213
(W&f0.0.any16h) send.dc0 (4|M0)   r4      r7      null    0x0            0x021800FE           {@3,$12} // wr:1h+0, rd:1; oword block read x1 // $213
// Line 25: float4 b2 = b[(4 * q + 2) * n4 + col];
        send.dc1 (16|M0)         r16      r8      null    0x0            0x04805001           {@2,$13} // wr:2+0, rd:8; untyped surface read with xyzw // $202
// Line 26: float4 b3 = b[(4 * q + 3) * n4 + col];
        add (16|M0)              r8.0<1>:d     r7.0<0;1,0>:d     r108.0<8;8,1>:d  {Compacted,$13.src} // $205
// Line 28: float4 x = tile[r * 16 + k];
(W&f0.0.any16h) add (1|M0)       r7.0<1>:d     r2.2<0;1,0>:d     256:w               {$12.src}       // $238
// Line 26: float4 b3 = b[(4 * q + 3) * n4 + col];
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@2}    // $206
// Line 28: float4 x = tile[r * 16 + k];
(W&f0.0.any16h) shr (1|M0)       r7.2<1>:ud    r7.0<0;1,0>:ud    0x4:uw              {@2}            // $239
// Line 26: float4 b3 = b[(4 * q + 3) * n4 + col];
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.3<0;1,0>:d    {Compacted,@2}     // $207
// Line 21: for (int k = 0; k < min(16, n4 - k0); k++) {
(W&f0.0.any16h) add (1|M0)       r2.3<1>:d     r2.3<0;1,0>:d     1:w                                 // $427
// Line 26: float4 b3 = b[(4 * q + 3) * n4 + col];
        send.dc1 (16|M0)         r8       r8      null    0x0            0x04805001           {@2,$14} // wr:2+0, rd:8; untyped surface read with xyzw // $209
// Line 21: for (int k = 0; k < min(16, n4 - k0); k++) {
(W)     cmp (16|M0)   (lt)f0.1   null<1>:d     r2.3<0;1,0>:d     r2.4<0;1,0>:d    {@1}               // $428
(W&~f0.0.any16h) mov (1|M0)      f0.1<1>:uw    r2.0<0;1,0>:uw                                        // $429
// Line 29: acc[r] += x.x * b0;
        sync.nop                             null                             {Compacted,$12.dst}    // $218
        mad (16|M0)              acc0.0<1>:f   r40.0<8;1>:f      r32.0<8;1>:f      r4.0<0>:f        {Compacted,$10.dst} // $218 R{} IR{}{E:4,E:0,E:2,},  R{r4,} IR{}{O:4,O:0,},  {BC=1}
        mad (16|M0)              r112.0<1>:f   r42.0<8;1>:f      r34.0<8;1>:f      r4.0<0>:f        {Compacted} // $219
        mad (16|M0)              r114.0<1>:f   r44.0<8;1>:f      r36.0<8;1>:f      r4.0<0>:f        {Compacted} // $220
        mad (16|M0)              r42.0<1>:f    r46.0<8;1>:f      r38.0<8;1>:f      r4.0<0>:f        {Compacted} // $221
// Line 30: acc[r] += x.y * b1;
        mad (16|M0)              acc0.0<1>:f   acc0.0<8;1>:f     r24.0<8;1>:f      r4.1<0>:f        {$11.dst} // $222
        mad (16|M0)              r46.0<1>:f    r112.0<8;1>:f     r26.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $223
        mad (16|M0)              r44.0<1>:f    r114.0<8;1>:f     r28.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $224
        mad (16|M0)              r42.0<1>:f    r42.0<8;1>:f      r30.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $225
// Line 31: acc[r] += x.z * b2;
        mad (16|M0)              acc0.0<1>:f   acc0.0<8;1>:f     r16.0<8;1>:f      r4.2<0>:f        {$13.dst} // $226
        mad (16|M0)              r114.0<1>:f   r46.0<8;1>:f      r18.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $227
        mad (16|M0)              r112.0<1>:f   r44.0<8;1>:f      r20.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $228
        mad (16|M0)              r110.0<1>:f   r42.0<8;1>:f      r22.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $229
// Line 32: acc[r] += x.w * b3;
        mad (16|M0)              r40.0<1>:f    acc0.0<8;1>:f     r8.0<8;1>:f       r4.3<0>:f        {$14.dst} // $230
        mad (16|M0)              r42.0<1>:f    r114.0<8;1>:f     r10.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $231
        mad (16|M0)              r44.0<1>:f    r112.0<8;1>:f     r12.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $232
        mad (16|M0)              r46.0<1>:f    r110.0<8;1>:f     r14.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $233 R{r4,} IR{}{E:7,E:7,},  R{r4,} IR{}{O:7,O:7,},  {BC=2}
// Line 28: float4 x = tile[r * 16 + k];
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $240
(W&f0.0.any16h) send.dc0 (4|M0)   r4      r7      null    0x0            0x021800FE           {@2,$15} // wr:1h+0, rd:1; oword block read x1 // $240
(W&f0.0.any16h) add (1|M0)       r7.0<1>:d     r2.2<0;1,0>:d     512:w               {$15.src}       // $265
(W&f0.0.any16h) shr (1|M0)       r7.2<1>:ud    r7.0<0;1,0>:ud    0x4:uw              {@1}            // $266
// Line 29: acc[r] += x.x * b0;
        mad (16|M0)              r110.0<1>:f   r48.0<8;1>:f      r32.0<8;1>:f      r4.0<0>:f        {Compacted,$15.dst} // $245 R{} IR{}{E:0,E:0,E:2,},  R{r4,} IR{}{O:0,O:0,},  {BC=2}
        mad (16|M0)              r112.0<1>:f   r50.0<8;1>:f      r34.0<8;1>:f      r4.0<0>:f        {Compacted} // $246 R{r4,} IR{}{E:1,E:1,},  R{r4,} IR{}{O:1,O:1,},  {BC=2}
        mad (16|M0)              acc0.0<1>:f   r52.0<8;1>:f      r36.0<8;1>:f      r4.0<0>:f        {Compacted} // $247 R{r4,} IR{}{E:2,E:2,},  R{r4,} IR{}{O:2,O:2,},  {BC=2}
        mad (16|M0)              r50.0<1>:f    r54.0<8;1>:f      r38.0<8;1>:f      r4.0<0>:f        {Compacted} // $248 R{r4,} IR{}{E:3,E:3,},  R{r4,} IR{}{O:3,O:3,},  {BC=2}
// Line 30: acc[r] += x.y * b1;
        mad (16|M0)              r48.0<1>:f    r110.0<8;1>:f     r24.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $249
        mad (16|M0)              r52.0<1>:f    acc0.0<8;1>:f     r28.0<8;1>:f      r4.1<0>:f         // $251
        mad (16|M0)              acc0.0<1>:f   r112.0<8;1>:f     r26.0<8;1>:f      r4.1<0>:f        {Compacted,@5} // $250
        mad (16|M0)              r50.0<1>:f    r50.0<8;1>:f      r30.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $252
// Line 31: acc[r] += x.z * b2;
        mad (16|M0)              r48.0<1>:f    r48.0<8;1>:f      r16.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $253 R{r4,} IR{}{E:0,E:0,},  R{r4,} IR{}{O:0,O:0,},  {BC=2}
        mad (16|M0)              r114.0<1>:f   acc0.0<8;1>:f     r18.0<8;1>:f      r4.2<0>:f         // $254
        mad (16|M0)              acc0.0<1>:f   r52.0<8;1>:f      r20.0<8;1>:f      r4.2<0>:f        {Compacted,@5} // $255 R{r4,} IR{}{E:2,E:2,},  R{r4,} IR{}{O:2,O:2,},  {BC=2}
        mad (16|M0)              r110.0<1>:f   r50.0<8;1>:f      r22.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $256
// Line 32: acc[r] += x.w * b3;
        mad (16|M0)              r48.0<1>:f    r48.0<8;1>:f      r8.0<8;1>:f       r4.3<0>:f        {Compacted,@4} // $257
        mad (16|M0)              r52.0<1>:f    acc0.0<8;1>:f     r12.0<8;1>:f      r4.3<0>:f         // $259
        mad (16|M0)              r50.0<1>:f    r114.0<8;1>:f     r10.0<8;1>:f      r4.3<0>:f        {Compacted,@5} // $258
        mad (16|M0)              r54.0<1>:f    r110.0<8;1>:f     r14.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $260 R{r4,} IR{}{E:7,E:7,},  R{r4,} IR{}{O:7,O:7,},  {BC=2}
// Line 28: float4 x = tile[r * 16 + k];
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $267
(W&f0.0.any16h) send.dc0 (4|M0)   r4      r7      null    0x0            0x021800FE           {@2,$1} // wr:1h+0, rd:1; oword block read x1 // $267
(W&f0.0.any16h) add (1|M0)       r7.0<1>:d     r2.2<0;1,0>:d     768:w               {$1.src}        // $292
(W&f0.0.any16h) shr (1|M0)       r7.2<1>:ud    r7.0<0;1,0>:ud    0x4:uw              {@1}            // $293
// Line 29: acc[r] += x.x * b0;
        mad (16|M0)              r110.0<1>:f   r56.0<8;1>:f      r32.0<8;1>:f      r4.0<0>:f        {Compacted,$1.dst} // $272 R{} IR{}{E:4,E:0,E:2,},  R{r4,} IR{}{O:4,O:0,},  {BC=1}
        mad (16|M0)              r112.0<1>:f   r58.0<8;1>:f      r34.0<8;1>:f      r4.0<0>:f        {Compacted} // $273
        mad (16|M0)              acc0.0<1>:f   r60.0<8;1>:f      r36.0<8;1>:f      r4.0<0>:f        {Compacted} // $274
        mad (16|M0)              r58.0<1>:f    r62.0<8;1>:f      r38.0<8;1>:f      r4.0<0>:f        {Compacted} // $275
// Line 30: acc[r] += x.y * b1;
        mad (16|M0)              r56.0<1>:f    r110.0<8;1>:f     r24.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $276
        mad (16|M0)              r60.0<1>:f    acc0.0<8;1>:f     r28.0<8;1>:f      r4.1<0>:f         // $278
        mad (16|M0)              acc0.0<1>:f   r112.0<8;1>:f     r26.0<8;1>:f      r4.1<0>:f        {Compacted,@5} // $277
        mad (16|M0)              r58.0<1>:f    r58.0<8;1>:f      r30.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $279
// Line 31: acc[r] += x.z * b2;
        mad (16|M0)              r56.0<1>:f    r56.0<8;1>:f      r16.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $280
        mad (16|M0)              r114.0<1>:f   acc0.0<8;1>:f     r18.0<8;1>:f      r4.2<0>:f         // $281
        mad (16|M0)              acc0.0<1>:f   r60.0<8;1>:f      r20.0<8;1>:f      r4.2<0>:f        {Compacted,@5} // $282
        mad (16|M0)              r110.0<1>:f   r58.0<8;1>:f      r22.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $283
// Line 32: acc[r] += x.w * b3;
        mad (16|M0)              r56.0<1>:f    r56.0<8;1>:f      r8.0<8;1>:f       r4.3<0>:f        {Compacted,@4} // $284 R{r4,} IR{}{E:4,E:4,},  R{r4,} IR{}{O:4,O:4,},  {BC=2}
        mad (16|M0)              r60.0<1>:f    acc0.0<8;1>:f     r12.0<8;1>:f      r4.3<0>:f         // $286
        mad (16|M0)              r58.0<1>:f    r114.0<8;1>:f     r10.0<8;1>:f      r4.3<0>:f        {Compacted,@5} // $285
        mad (16|M0)              r62.0<1>:f    r110.0<8;1>:f     r14.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $287 R{r4,} IR{}{E:7,E:7,},  R{r4,} IR{}{O:7,O:7,},  {BC=2}
// Line 28: float4 x = tile[r * 16 + k];
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $294
(W&f0.0.any16h) send.dc0 (4|M0)   r4      r7      null    0x0            0x021800FE           {@2,$2} // wr:1h+0, rd:1; oword block read x1 // $294
(W&f0.0.any16h) add (1|M0)       r7.0<1>:d     r2.2<0;1,0>:d     1024:w               {$2.src}       // $319
(W&f0.0.any16h) shr (1|M0)       r7.2<1>:ud    r7.0<0;1,0>:ud    0x4:uw              {@1}            // $320
// Line 29: acc[r] += x.x * b0;
        mad (16|M0)              r110.0<1>:f   r64.0<8;1>:f      r32.0<8;1>:f      r4.0<0>:f        {Compacted,$2.dst} // $299 R{} IR{}{E:0,E:0,E:2,},  R{r4,} IR{}{O:0,O:0,},  {BC=2}
        mad (16|M0)              r112.0<1>:f   r66.0<8;1>:f      r34.0<8;1>:f      r4.0<0>:f        {Compacted} // $300 R{r4,} IR{}{E:1,E:1,},  R{r4,} IR{}{O:1,O:1,},  {BC=2}
        mad (16|M0)              acc0.0<1>:f   r68.0<8;1>:f      r36.0<8;1>:f      r4.0<0>:f        {Compacted} // $301 R{r4,} IR{}{E:2,E:2,},  R{r4,} IR{}{O:2,O:2,},  {BC=2}
        mad (16|M0)              r66.0<1>:f    r70.0<8;1>:f      r38.0<8;1>:f      r4.0<0>:f        {Compacted} // $302 R{r4,} IR{}{E:3,E:3,},  R{r4,} IR{}{O:3,O:3,},  {BC=2}
// Line 30: acc[r] += x.y * b1;
        mad (16|M0)              r64.0<1>:f    r110.0<8;1>:f     r24.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $303
        mad (16|M0)              r68.0<1>:f    acc0.0<8;1>:f     r28.0<8;1>:f      r4.1<0>:f         // $305
        mad (16|M0)              acc0.0<1>:f   r112.0<8;1>:f     r26.0<8;1>:f      r4.1<0>:f        {Compacted,@5} // $304
        mad (16|M0)              r66.0<1>:f    r66.0<8;1>:f      r30.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $306
// Line 31: acc[r] += x.z * b2;
        mad (16|M0)              r64.0<1>:f    r64.0<8;1>:f      r16.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $307 R{r4,} IR{}{E:0,E:0,},  R{r4,} IR{}{O:0,O:0,},  {BC=2}
        mad (16|M0)              r114.0<1>:f   acc0.0<8;1>:f     r18.0<8;1>:f      r4.2<0>:f         // $308
        mad (16|M0)              acc0.0<1>:f   r68.0<8;1>:f      r20.0<8;1>:f      r4.2<0>:f        {Compacted,@5} // $309 R{r4,} IR{}{E:2,E:2,},  R{r4,} IR{}{O:2,O:2,},  {BC=2}
        mad (16|M0)              r110.0<1>:f   r66.0<8;1>:f      r22.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $310
// Line 32: acc[r] += x.w * b3;
        mad (16|M0)              r64.0<1>:f    r64.0<8;1>:f      r8.0<8;1>:f       r4.3<0>:f        {Compacted,@4} // $311
        mad (16|M0)              r68.0<1>:f    acc0.0<8;1>:f     r12.0<8;1>:f      r4.3<0>:f         // $313
        mad (16|M0)              r66.0<1>:f    r114.0<8;1>:f     r10.0<8;1>:f      r4.3<0>:f        {Compacted,@5} // $312
        mad (16|M0)              r70.0<1>:f    r110.0<8;1>:f     r14.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $314 R{r4,} IR{}{E:7,E:7,},  R{r4,} IR{}{O:7,O:7,},  {BC=2}
// Line 28: float4 x = tile[r * 16 + k];
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $321
(W&f0.0.any16h) send.dc0 (4|M0)   r4      r7      null    0x0            0x021800FE           {@2,$3} // wr:1h+0, rd:1; oword block read x1 // $321
(W&f0.0.any16h) add (1|M0)       r7.0<1>:d     r2.2<0;1,0>:d     1280:w               {$3.src}       // $346
(W&f0.0.any16h) shr (1|M0)       r7.2<1>:ud    r7.0<0;1,0>:ud    0x4:uw              {@1}            // $347
// Line 29: acc[r] += x.x * b0;
        mad (16|M0)              r110.0<1>:f   r72.0<8;1>:f      r32.0<8;1>:f      r4.0<0>:f        {Compacted,$3.dst} // $326 R{} IR{}{E:4,E:0,E:2,},  R{r4,} IR{}{O:4,O:0,},  {BC=1}
        mad (16|M0)              r112.0<1>:f   r74.0<8;1>:f      r34.0<8;1>:f      r4.0<0>:f        {Compacted} // $327
        mad (16|M0)              acc0.0<1>:f   r76.0<8;1>:f      r36.0<8;1>:f      r4.0<0>:f        {Compacted} // $328
        mad (16|M0)              r74.0<1>:f    r78.0<8;1>:f      r38.0<8;1>:f      r4.0<0>:f        {Compacted} // $329
// Line 30: acc[r] += x.y * b1;
        mad (16|M0)              r72.0<1>:f    r110.0<8;1>:f     r24.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $330
        mad (16|M0)              r76.0<1>:f    acc0.0<8;1>:f     r28.0<8;1>:f      r4.1<0>:f         // $332
        mad (16|M0)              acc0.0<1>:f   r112.0<8;1>:f     r26.0<8;1>:f      r4.1<0>:f        {Compacted,@5} // $331
        mad (16|M0)              r74.0<1>:f    r74.0<8;1>:f      r30.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $333
// Line 31: acc[r] += x.z * b2;
        mad (16|M0)              r72.0<1>:f    r72.0<8;1>:f      r16.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $334
        mad (16|M0)              r114.0<1>:f   acc0.0<8;1>:f     r18.0<8;1>:f      r4.2<0>:f         // $335
        mad (16|M0)              acc0.0<1>:f   r76.0<8;1>:f      r20.0<8;1>:f      r4.2<0>:f        {Compacted,@5} // $336
        mad (16|M0)              r110.0<1>:f   r74.0<8;1>:f      r22.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $337
// Line 32: acc[r] += x.w * b3;
        mad (16|M0)              r72.0<1>:f    r72.0<8;1>:f      r8.0<8;1>:f       r4.3<0>:f        {Compacted,@4} // $338 R{r4,} IR{}{E:4,E:4,},  R{r4,} IR{}{O:4,O:4,},  {BC=2}
        mad (16|M0)              r76.0<1>:f    acc0.0<8;1>:f     r12.0<8;1>:f      r4.3<0>:f         // $340
        mad (16|M0)              r74.0<1>:f    r114.0<8;1>:f     r10.0<8;1>:f      r4.3<0>:f        {Compacted,@5} // $339
        mad (16|M0)              r78.0<1>:f    r110.0<8;1>:f     r14.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $341 R{r4,} IR{}{E:7,E:7,},  R{r4,} IR{}{O:7,O:7,},  {BC=2}
// Line 28: float4 x = tile[r * 16 + k];
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $348
(W&f0.0.any16h) send.dc0 (4|M0)   r4      r7      null    0x0            0x021800FE           {@2,$4} // wr:1h+0, rd:1; oword block read x1 // $348
(W&f0.0.any16h) add (1|M0)       r7.0<1>:d     r2.2<0;1,0>:d     1536:w               {$4.src}       // $373
(W&f0.0.any16h) shr (1|M0)       r7.2<1>:ud    r7.0<0;1,0>:ud    0x4:uw              {@1}            // $374
// Line 29: acc[r] += x.x * b0;
        mad (16|M0)              r110.0<1>:f   r80.0<8;1>:f      r32.0<8;1>:f      r4.0<0>:f        {Compacted,$4.dst} // $353 R{} IR{}{E:0,E:0,E:2,},  R{r4,} IR{}{O:0,O:0,},  {BC=2}
        mad (16|M0)              r112.0<1>:f   r82.0<8;1>:f      r34.0<8;1>:f      r4.0<0>:f        {Compacted} // $354 R{r4,} IR{}{E:1,E:1,},  R{r4,} IR{}{O:1,O:1,},  {BC=2}
        mad (16|M0)              acc0.0<1>:f   r84.0<8;1>:f      r36.0<8;1>:f      r4.0<0>:f        {Compacted} // $355 R{r4,} IR{}{E:2,E:2,},  R{r4,} IR{}{O:2,O:2,},  {BC=2}
        mad (16|M0)              r82.0<1>:f    r86.0<8;1>:f      r38.0<8;1>:f      r4.0<0>:f        {Compacted} // $356 R{r4,} IR{}{E:3,E:3,},  R{r4,} IR{}{O:3,O:3,},  {BC=2}
// Line 30: acc[r] += x.y * b1;
        mad (16|M0)              r80.0<1>:f    r110.0<8;1>:f     r24.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $357
        mad (16|M0)              r84.0<1>:f    acc0.0<8;1>:f     r28.0<8;1>:f      r4.1<0>:f         // $359
        mad (16|M0)              acc0.0<1>:f   r112.0<8;1>:f     r26.0<8;1>:f      r4.1<0>:f        {Compacted,@5} // $358
        mad (16|M0)              r82.0<1>:f    r82.0<8;1>:f      r30.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $360
// Line 31: acc[r] += x.z * b2;
        mad (16|M0)              r80.0<1>:f    r80.0<8;1>:f      r16.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $361 R{r4,} IR{}{E:0,E:0,},  R{r4,} IR{}{O:0,O:0,},  {BC=2}
        mad (16|M0)              r114.0<1>:f   acc0.0<8;1>:f     r18.0<8;1>:f      r4.2<0>:f         // $362
        mad (16|M0)              acc0.0<1>:f   r84.0<8;1>:f      r20.0<8;1>:f      r4.2<0>:f        {Compacted,@5} // $363 R{r4,} IR{}{E:2,E:2,},  R{r4,} IR{}{O:2,O:2,},  {BC=2}
        mad (16|M0)              r110.0<1>:f   r82.0<8;1>:f      r22.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $364
// Line 32: acc[r] += x.w * b3;
        mad (16|M0)              r80.0<1>:f    r80.0<8;1>:f      r8.0<8;1>:f       r4.3<0>:f        {Compacted,@4} // $365
        mad (16|M0)              r84.0<1>:f    acc0.0<8;1>:f     r12.0<8;1>:f      r4.3<0>:f         // $367
        mad (16|M0)              r82.0<1>:f    r114.0<8;1>:f     r10.0<8;1>:f      r4.3<0>:f        {Compacted,@5} // $366
        mad (16|M0)              r86.0<1>:f    r110.0<8;1>:f     r14.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $368 R{r4,} IR{}{E:7,E:7,},  R{r4,} IR{}{O:7,O:7,},  {BC=2}
// Line 28: float4 x = tile[r * 16 + k];
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $375
(W&f0.0.any16h) send.dc0 (4|M0)   r4      r7      null    0x0            0x021800FE           {@2,$5} // wr:1h+0, rd:1; oword block read x1 // $375
(W&f0.0.any16h) add (1|M0)       r7.0<1>:d     r2.2<0;1,0>:d     1792:w               {$5.src}       // $400
(W&f0.0.any16h) shr (1|M0)       r7.2<1>:ud    r7.0<0;1,0>:ud    0x4:uw              {@1}            // $401
// Line 29: acc[r] += x.x * b0;
        mad (16|M0)              r110.0<1>:f   r88.0<8;1>:f      r32.0<8;1>:f      r4.0<0>:f        {Compacted,$5.dst} // $380 R{} IR{}{E:4,E:0,E:2,},  R{r4,} IR{}{O:4,O:0,},  {BC=1}
        mad (16|M0)              r112.0<1>:f   r90.0<8;1>:f      r34.0<8;1>:f      r4.0<0>:f        {Compacted} // $381
        mad (16|M0)              acc0.0<1>:f   r92.0<8;1>:f      r36.0<8;1>:f      r4.0<0>:f        {Compacted} // $382
        mad (16|M0)              r90.0<1>:f    r94.0<8;1>:f      r38.0<8;1>:f      r4.0<0>:f        {Compacted} // $383
// Line 30: acc[r] += x.y * b1;
        mad (16|M0)              r88.0<1>:f    r110.0<8;1>:f     r24.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $384
        mad (16|M0)              r92.0<1>:f    acc0.0<8;1>:f     r28.0<8;1>:f      r4.1<0>:f         // $386
        mad (16|M0)              acc0.0<1>:f   r112.0<8;1>:f     r26.0<8;1>:f      r4.1<0>:f        {Compacted,@5} // $385
        mad (16|M0)              r90.0<1>:f    r90.0<8;1>:f      r30.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $387
// Line 31: acc[r] += x.z * b2;
        mad (16|M0)              r88.0<1>:f    r88.0<8;1>:f      r16.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $388
        mad (16|M0)              r114.0<1>:f   acc0.0<8;1>:f     r18.0<8;1>:f      r4.2<0>:f         // $389
        mad (16|M0)              acc0.0<1>:f   r92.0<8;1>:f      r20.0<8;1>:f      r4.2<0>:f        {Compacted,@5} // $390
        mad (16|M0)              r110.0<1>:f   r90.0<8;1>:f      r22.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $391
// Line 32: acc[r] += x.w * b3;
        mad (16|M0)              r88.0<1>:f    r88.0<8;1>:f      r8.0<8;1>:f       r4.3<0>:f        {Compacted,@4} // $392 R{r4,} IR{}{E:4,E:4,},  R{r4,} IR{}{O:4,O:4,},  {BC=2}
        mad (16|M0)              r92.0<1>:f    acc0.0<8;1>:f     r12.0<8;1>:f      r4.3<0>:f         // $394
        mad (16|M0)              r90.0<1>:f    r114.0<8;1>:f     r10.0<8;1>:f      r4.3<0>:f        {Compacted,@5} // $393
        mad (16|M0)              r94.0<1>:f    r110.0<8;1>:f     r14.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $395 R{r4,} IR{}{E:7,E:7,},  R{r4,} IR{}{O:7,O:7,},  {BC=2}
// Line 28: float4 x = tile[r * 16 + k];
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $402
(W&f0.0.any16h) send.dc0 (4|M0)   r4      r7      null    0x0            0x021800FE           {@2,$6} // wr:1h+0, rd:1; oword block read x1 // $402
// Line 21: for (int k = 0; k < min(16, n4 - k0); k++) {
(W)     mov (1|M0)               f0.0<1>:uw    r6.0<0;1,0>:uw                                        // $429
// Line 29: acc[r] += x.x * b0;
        mad (16|M0)              acc0.0<1>:f   r96.0<8;1>:f      r32.0<8;1>:f      r4.0<0>:f        {Compacted,$6.dst} // $407 R{} IR{}{E:0,E:0,E:2,},  R{r4,} IR{}{O:0,O:0,},  {BC=2}
        mad (16|M0)              r110.0<1>:f   r98.0<8;1>:f      r34.0<8;1>:f      r4.0<0>:f        {Compacted} // $408 R{r4,} IR{}{E:1,E:1,},  R{r4,} IR{}{O:1,O:1,},  {BC=2}
        mad (16|M0)              r112.0<1>:f   r100.0<8;1>:f     r36.0<8;1>:f      r4.0<0>:f        {Compacted} // $409 R{r4,} IR{}{E:2,E:2,},  R{r4,} IR{}{O:2,O:2,},  {BC=2}
        mad (16|M0)              r36.0<1>:f    r102.0<8;1>:f     r38.0<8;1>:f      r4.0<0>:f        {Compacted} // $410 R{r4,} IR{}{E:3,E:3,},  R{r4,} IR{}{O:3,O:3,},  {BC=2}
// Line 30: acc[r] += x.y * b1;
        mad (16|M0)              acc0.0<1>:f   acc0.0<8;1>:f     r24.0<8;1>:f      r4.1<0>:f         // $411
        mad (16|M0)              r32.0<1>:f    r110.0<8;1>:f     r26.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $412
        mad (16|M0)              r24.0<1>:f    r112.0<8;1>:f     r28.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $413
        mad (16|M0)              r28.0<1>:f    r36.0<8;1>:f      r30.0<8;1>:f      r4.1<0>:f        {Compacted,@4} // $414
// Line 31: acc[r] += x.z * b2;
        mad (16|M0)              acc0.0<1>:f   acc0.0<8;1>:f     r16.0<8;1>:f      r4.2<0>:f         // $415
        mad (16|M0)              r16.0<1>:f    r32.0<8;1>:f      r18.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $416
        mad (16|M0)              r18.0<1>:f    r24.0<8;1>:f      r20.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $417
        mad (16|M0)              r20.0<1>:f    r28.0<8;1>:f      r22.0<8;1>:f      r4.2<0>:f        {Compacted,@4} // $418
// Line 32: acc[r] += x.w * b3;
        mad (16|M0)              r96.0<1>:f    acc0.0<8;1>:f     r8.0<8;1>:f       r4.3<0>:f         // $419
        mad (16|M0)              r98.0<1>:f    r16.0<8;1>:f      r10.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $420
        mad (16|M0)              r100.0<1>:f   r18.0<8;1>:f      r12.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $421
        mad (16|M0)              r102.0<1>:f   r20.0<8;1>:f      r14.0<8;1>:f      r4.3<0>:f        {Compacted,@4} // $422
// Line 21: for (int k = 0; k < min(16, n4 - k0); k++) {
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w         // $429
(f0.1)  while (16|M0)                        _0_019                                                  // $429
// B006: [NoMaskWA],  [inDivergent],  Preds:{B003, B005},  Succs:{B007, B003}
_0_017:
        endif (16|M0)                        L4368                                                   // $176
L4368:
// Line 35: barrier(CLK_LOCAL_MEM_FENCE);
(W)     mov (1|M0)               r6.0<1>:uw    f0.0<0;1,0>:uw                   {Compacted}          // $431
(W)     mov (1|M0)               f0.0<1>:uw    0x0:uw                                                // $431
        cmp (16|M0)   (eq)f0.0   null<1>:uw    r2.0<0;1,0>:uw    r2.0<0;1,0>:uw                      // $431
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w        {@6} // $431
(W&f0.0.any16h) send.dc0 (8|M0)   r7      r3      null    0x0            0x0219E0FE           {$7} // wr:1h+0, rd:1; synchronized SLM fence // $431
// Line 17: for (int k0 = 0; k0 < n4; k0 += 16) {
(W&f0.0.any16h) add (1|M0)       r2.1<1>:d     r2.1<0;1,0>:d     16:w                                // $432
(W)     mov (1|M0)               r2.0<1>:uw    f1.1<0;1,0>:uw                   {Compacted}          // $433
(W)     cmp (16|M0)   (lt)f1.1   null<1>:d     r2.1<0;1,0>:d     r5.6<0;1,0>:d    {@2}               // $433
(W&~f0.0.any16h) mov (1|M0)      f1.1<1>:uw    r2.0<0;1,0>:uw                   {@2}                 // $434
(W)     mov (1|M0)               f0.0<1>:uw    r6.0<0;1,0>:uw                   {@7}                 // $434
(W)     mov (8|M0)               null<1>:ud    r7.0<8;8,1>:ud                   {$7.dst}             //  memory fence commit; $434
(W)     csel (4|M0)   (eq)f0.0   r0.0<1>:w     r0.0<4;1>:w       r0.0<4;1>:w       r0.0<1>:w        {@7} // $434
(f1.1)  while (16|M0)                        _0_016                                                  // $434
// B007: Preds:{B001, B006},  Succs:{B008}
_matmul_k0_0_cf:
        endif (16|M0)                        _0_015                                                  // $23
// B008: Preds:{B007},  Succs:{}
_0_015:
// Line 38: for (int r = 0; r < ROWS; r++) c[(row + r) * n4 + col] = acc[r];
        add (16|M0)              r8.0<1>:d     r5.0<0;1,0>:d     r108.0<8;8,1>:d  {Compacted,$0.src} // $436
        add (16|M0)              r10.0<1>:d    r4.7<0;1,0>:d     r108.0<8;8,1>:d  {Compacted}        // $441
        add (16|M0)              r12.0<1>:d    r4.6<0;1,0>:d     r108.0<8;8,1>:d  {Compacted}        // $446
        add (16|M0)              r20.0<1>:d    r4.5<0;1,0>:d     r108.0<8;8,1>:d  {Compacted}        // $451
        add (16|M0)              r18.0<1>:d    r4.4<0;1,0>:d     r108.0<8;8,1>:d  {Compacted}        // $456
        add (16|M0)              r16.0<1>:d    r2.7<0;1,0>:d     r108.0<8;8,1>:d  {Compacted}        // $461
        add (16|M0)              r14.0<1>:d    r2.6<0;1,0>:d     r108.0<8;8,1>:d  {Compacted}        // $466
        add (16|M0)              r4.0<1>:d     r2.5<0;1,0>:d     r108.0<8;8,1>:d  {Compacted}        // $471
        shl (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     4:w               {Compacted,@7}    // $437
        shl (16|M0)              r10.0<1>:d    r10.0<8;8,1>:d    4:w               {Compacted,@7}    // $442
        shl (16|M0)              r12.0<1>:d    r12.0<8;8,1>:d    4:w               {Compacted,@7}    // $447
        shl (16|M0)              r20.0<1>:d    r20.0<8;8,1>:d    4:w               {Compacted,@7}    // $452
        shl (16|M0)              r18.0<1>:d    r18.0<8;8,1>:d    4:w               {Compacted,@7}    // $457
        shl (16|M0)              r16.0<1>:d    r16.0<8;8,1>:d    4:w               {Compacted,@7}    // $462
        shl (16|M0)              r14.0<1>:d    r14.0<8;8,1>:d    4:w               {Compacted,@7}    // $467
        shl (16|M0)              r4.0<1>:d     r4.0<8;8,1>:d     4:w               {Compacted,@7}    // $472
        add (16|M0)              r8.0<1>:d     r8.0<8;8,1>:d     r6.4<0;1,0>:d    {Compacted,@7}     // $438
        add (16|M0)              r10.0<1>:d    r10.0<8;8,1>:d    r6.4<0;1,0>:d    {Compacted,@7}     // $443
        add (16|M0)              r12.0<1>:d    r12.0<8;8,1>:d    r6.4<0;1,0>:d    {Compacted,@7}     // $448
        add (16|M0)              r20.0<1>:d    r20.0<8;8,1>:d    r6.4<0;1,0>:d    {Compacted,@7}     // $453
        add (16|M0)              r18.0<1>:d    r18.0<8;8,1>:d    r6.4<0;1,0>:d    {Compacted,@7}     // $458
        add (16|M0)              r16.0<1>:d    r16.0<8;8,1>:d    r6.4<0;1,0>:d    {Compacted,@7}     // $463
        add (16|M0)              r14.0<1>:d    r14.0<8;8,1>:d    r6.4<0;1,0>:d    {Compacted,@7}     // $468
        add (16|M0)              r4.0<1>:d     r4.0<8;8,1>:d     r6.4<0;1,0>:d    {Compacted,@7}     // $473
        send.dc1 (16|M0)         null     r8      r40     0x200            0x04025002           {@7,$8} // wr:2+8, rd:0; untyped surface write with xyzw // $440
        send.dc1 (16|M0)         null     r10     r48     0x200            0x04025002           {@7,$9} // wr:2+8, rd:0; untyped surface write with xyzw // $445
        send.dc1 (16|M0)         null     r12     r56     0x200            0x04025002           {@6,$10} // wr:2+8, rd:0; untyped surface write with xyzw // $450
        send.dc1 (16|M0)         null     r20     r64     0x200            0x04025002           {@5,$11} // wr:2+8, rd:0; untyped surface write with xyzw // $455
        send.dc1 (16|M0)         null     r18     r72     0x200            0x04025002           {@4,$12} // wr:2+8, rd:0; untyped surface write with xyzw // $460
        send.dc1 (16|M0)         null     r16     r80     0x200            0x04025002           {@3,$13} // wr:2+8, rd:0; untyped surface write with xyzw // $465
        send.dc1 (16|M0)         null     r14     r88     0x200            0x04025002           {@2,$14} // wr:2+8, rd:0; untyped surface write with xyzw // $470
        send.dc1 (16|M0)         null     r4      r96     0x200            0x04025002           {@1,$15} // wr:2+8, rd:0; untyped surface write with xyzw // $475
// Line 39: }
(W)     mov (8|M0)               r112.0<1>:f   r3.0<8;8,1>:f                    {Compacted}          // $476
        sync.nop                             null                             {Compacted,$15.src}    // $476
(W)     send.dc0 (8|M0)          r4       r3      null    0x0            0x0219E000           {$0} // wr:1h+0, rd:1; synchronized global fence flushing // $476
(W)     mov (8|M0)               null<1>:ud    r4.0<8;8,1>:ud                   {$0.dst}             //  memory fence commit; $476
(W)     send.dc0 (8|M0)          r4       r3      null    0x0            0x0219E0FE           {@1,$1} // wr:1h+0, rd:1; synchronized SLM fence // $476
(W)     mov (8|M0)               null<1>:ud    r4.0<8;8,1>:ud                   {$1.dst}             //  memory fence commit; $476
(W)     send.ts (8|M0)           null     r112    null    0x0            0x02000010           {EOT,@1} // wr:1+0, rd:0; end of thread // $476


//.BankConflicts: 68
//.BankConflicts.SameBank: 8
//.BankConflicts.TwoSrc: 60
//.SIMD16ReadSuppressions: 32
//.SIMD8s: 712
//
//.RMWs: 0
//
//.accSubDef: 24
//.accSubUse: 24
//.accSubCandidateDef: 96
//.accSubCandidateUse: 96
